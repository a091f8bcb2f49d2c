/* `whystall diff`, and the loading of one of its sides. */
#pragma once

#include "analyze/diff/diff.h"
#include "cli/input.h"

extern const struct command diff_command;

struct diff_input {
	struct input input;
	ARRAY(char *) paths; /* ends with NULL */
	char *name;
	bool has_range;	 /* of its own */
	bool has_import; /* some path is not a recording */
	struct arena memory;
};

/* Each word is a file, a folder of them, or either with "@FROM-TO". */
int diff_input_find(struct diff_input *side, char **words, int count, struct error *err);

/* Builds its report, with the options that the sides share. Exits on wrong usage. */
int diff_input_load(struct diff_input *side, const struct input *shared, struct diff_side *out,
		    struct error *err);
void diff_input_free(struct diff_input *side);
