/* Another tool's output as a person passed it on, with what terminals and mail add taken off. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/array.h"
#include "base/error.h"

/*
 * It has no byte-order mark, colour codes, line end, quote marks ("> ") or trailing blanks, and its
 * no-break spaces are plain ones. Indentation and blank lines are kept.
 */
struct line {
	const char *text;
	size_t number;	     /* from 1 */
	const char *command; /* if the line is a shell's prompt, what was typed there; else NULL */
	bool may_be_cut;     /* it is the last and has no line end, so its last word may be short */
};

#define PERF_MAGIC_BYTES 8

struct document {
	const char *name;
	ARRAY(struct line) lines;
	struct arena memory; /* readers may use it too */

	/* A perf.data has no lines. It is left open, just past its magic number. */
	FILE *binary;
	char magic[PERF_MAGIC_BYTES];
};

/* Takes UTF-8 or perf.data. "-" is standard input. Free the document even after an error. */
int document_load(struct document *document, const char *path, struct error *err);
void document_free(struct document *document);

/* It reads nothing from a pipe. */
bool document_is_perf_data(const char *path);

/* Whether it is a perf.data in the form of a folder, and so one document. */
bool document_is_folder(const char *path);

/* The first line that holds the text, or NULL. */
const struct line *document_find(const struct document *document, const char *text);

/* As error_set() with EINVAL, with "NAME, line N: " in front. */
int document_error(const struct document *document, const struct line *line, struct error *err,
		   const char *format, ...) __attribute__((format(printf, 4, 5)));
