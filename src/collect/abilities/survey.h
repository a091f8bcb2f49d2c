/* What the parts of the survey share. */
#pragma once

#include "collect/source.h"

struct survey {
	struct writer *writer;
	/* For borrowing the sources' own code. What they put into it is thrown away. */
	struct collection collection;
};

/* Available, and good for `use`, if rc is 0. Otherwise `why` has the reason and the remedy. */
void survey_put(struct survey *survey, const char *what, int rc, const char *use,
		const struct error *why);

/* What the kernel offers without any hardware counter. */
void survey_kernel(struct survey *survey);
