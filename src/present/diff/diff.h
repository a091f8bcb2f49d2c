/* A comparison, for people and for scripts. docs/diff.md lists the JSON's keys. */
#pragma once

#include <stdio.h>

#include "present/page/page.h"
#include "verdict/diff/gates.h"

/* Without `all`, lesser figures and functions that did not move are left out. */
void diff_text_write(FILE *out, const struct conclusion *conclusion, const gate_list *gates,
		     bool all);
void diff_json_write(FILE *out, const struct conclusion *conclusion, const gate_list *gates);
json_t *diff_json(const struct conclusion *conclusion, const gate_list *gates);

/* The caller frees the data. */
void diff_page_build(struct page_data *data, const struct conclusion *conclusion,
		     const gate_list *gates);

const char *diff_figure_name(struct arena *memory, const struct diff_figure *figure);

/* Whether it is shown without being asked for. */
bool diff_figure_is_main(const struct conclusion *conclusion, const struct diff_figure *figure);

/* Both call trees in one flame graph, coloured by the functions that moved. */
void diff_flame_write(FILE *out, const struct diff *diff);

/* The same for the page, as a list in which callers come first. */
void diff_flame_put(json_t *object, const struct diff *diff);
