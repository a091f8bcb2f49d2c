/* The machine code of a function, from the file that a process has mapped. */
#pragma once

#include "base/located.h"
#include "symbols/space.h"

struct function_body {
	struct code_key key;   /* of its first instruction */
	uint64_t start, end;   /* in the process */
	uint64_t file_address; /* the start, in the file's own addresses */
	struct author author;
};

/* Cheap. False if the address is in no function of an ELF file. */
bool function_body_find(struct function_body *body, struct space *space, uint64_t address);

/* Reads its first bytes. False if the file has gone or changed. */
bool function_body_read(const struct function_body *body, struct space *space, uint8_t *bytes,
			size_t size);

/* The folder that it was compiled in, or empty. */
const char *function_body_source_folder(const struct function_body *body, struct space *space);
