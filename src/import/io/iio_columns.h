/* What the columns of pcm-iio hold. */
#pragma once

#include "import/io/sample.h"

struct iio_heading {
	struct fields names; /* empty before any heading */
	size_t part_at;	     /* the name that stands above a row's "Part0" */
	bool names_part;     /* only a CSV does, and old ones left it out */
	bool outbound_in_dwords;
};

struct iio_row {
	const struct line *line;
	struct fields fields;
	size_t part_at;
	struct io_sample port, stack; /* its own figures, and those of its whole stack */
};

bool iio_is_heading(struct fields fields);
struct iio_heading iio_heading_of(struct import *import, const struct line *line,
				  struct fields fields);

/* The name above a row's field, or "". */
const char *iio_name_above(const struct iio_heading *heading, const struct iio_row *row,
			   size_t field);

/* Adds the row's figures to its samples, and says which may have been cut short. */
int iio_take_figures(struct import *import, struct document *document,
		     const struct iio_heading *heading, struct iio_row *row, struct error *err);
