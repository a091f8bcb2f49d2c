/* Draws any call tree as a flame graph. Its owner chooses the colours and the words. */
#pragma once

#include <stdio.h>

#include "analyze/profile.h"

struct flame_graph {
	const struct call_node *root;
	const char *title;
	const void *context; /* for the functions below */
	const char *(*class_of)(const void *context, const struct call_node *node);
	bool fades_inlined;
	/* The last two lines of a frame's tooltip, each after a newline. */
	void (*put_figures)(FILE *out, const void *context, const struct call_node *node);
	void (*put_subtitle)(FILE *out, const void *context);
	void (*put_legend)(FILE *out, const void *context);
};

void flame_graph_write(FILE *out, const struct flame_graph *graph);

/* For an element's content. Nothing that the target named may go into an attribute. */
void flame_put_text(FILE *out, const char *text);
void flame_put_legend_entry(FILE *out, const char *class, const char *name);
