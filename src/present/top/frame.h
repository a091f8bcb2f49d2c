/* One refresh of `top`, as text. */
#pragma once

#include "present/terminal.h"
#include "verdict/verdict.h"

struct frame_layout {
	size_t most_rows; /* of each table */
	bool is_tight;	  /* without blank lines or lesser findings */
};

/* Writes where and how the terminal says, which it leaves untouched. */
void frame_write(const struct terminal *terminal, const struct report *report,
		 const struct verdict *verdict, struct frame_layout layout);

/* For a pipe, or a terminal that cannot be drawn on. */
void frame_print(FILE *out, const struct report *report, const struct verdict *verdict);

/* The DPDK programs that could be watched. */
void frame_print_programs(FILE *out, const struct report *report);
