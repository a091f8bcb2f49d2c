/* Gives the code that a host could not name its names and lines, from debug files here. */
#pragma once

#include "recording/code_draft.h"
#include "recording/record.h"
#include "symbols/debug_shelf.h"

/* Zeroed but for its shelf, it is ready. It serves the stacks of one reader. */
struct namer {
	struct debug_shelf *shelf;
	struct stack_pool pool;
	ARRAY(const struct stack *) stacks; /* by the id that their reader gave them */
	struct code_draft code;
	struct arena strings;
};

/* Points the record at stacks that a writer can take, and at better names. */
void namer_rename(struct namer *namer, struct record *record);

/* Also readies it for another reader. */
void namer_clear(struct namer *namer);
