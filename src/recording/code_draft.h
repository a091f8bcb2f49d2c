/* Builds the columns of a code record, an instruction at a time. A zeroed draft is empty. */
#pragma once

#include "base/array.h"
#include "recording/sample_records.h"

typedef ARRAY(char) code_text;
typedef ARRAY(uint64_t) code_column;

struct code_draft {
	code_text instructions, names;
	struct table number_of_name;
	code_column sizes, lines, files, inlined;
};

struct code_instruction {
	const char *text;
	uint64_t size;
	const char *file; /* this and the next are empty if there is none */
	const char *inlined;
	uint64_t line;
};

void code_draft_add(struct code_draft *draft, struct code_instruction instruction);

/* Points the record's columns into the draft, which takes no more. */
void code_draft_finish(struct code_draft *draft, struct code_record *code);

void code_draft_free(struct code_draft *draft);
