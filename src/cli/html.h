/* --html, for the commands that have it. */
#pragma once

#include "cli/input.h"
#include "present/page/page.h"

/* Reads the input again, in buckets. Free the data even after an error. */
int html_data_of(struct page_data *data, const struct input *input, const struct verdict *verdict,
		 struct error *err);

/* The path "-" is standard output. */
int html_write(const char *path, const struct page_data *data, struct error *err);
