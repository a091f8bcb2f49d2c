/* The disassembled code that a recording holds. A zeroed store is empty. */
#pragma once

#include "analyze/profile.h"
#include "base/located.h"
#include "recording/record.h"

/* Strings are never NULL; unknown ones are empty. */
struct instruction {
	uint64_t offset;  /* within the module's file */
	uint64_t address; /* as objdump shows it; 0 if its code was not recorded */
	uint64_t size;	  /* likewise */
	const char *text;
	const char *file;
	struct author author; /* of that path */
	uint64_t line;
	const char *inlined; /* the function that it was inlined from */
	struct weight weight;
};

struct code_piece {
	const char *module, *build_id, *function, *folder;
	struct instruction *instructions;
	size_t count;
};

struct code_store {
	struct table pieces; /* of struct code_piece */
	struct arena memory;
};

void code_store_add(struct code_store *store, const struct code_record *record);
void code_store_free(struct code_store *store);
