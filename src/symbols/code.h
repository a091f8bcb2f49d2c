/* What is known about one instruction. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Cheap to get, and the key under which to remember a description, which is dear. Equal keys have
 * equal descriptions for ever, whichever process or kernel they came from. It has no padding.
 */
struct code_key {
	uint64_t owner;
	uint64_t offset;
};

#define DESCRIPTION_MAX_FRAMES 32

/* Strings are never NULL; unknown ones are empty. They can hold any bytes. */
struct source_frame {
	const char *function;
	const char *file;
	unsigned line;
};

/* The strings last until the next call on the same symbols, on any of its spaces or its kernel. */
struct description {
	const char *module;   /* its path as the target saw it, or a name such as [kernel] */
	const char *build_id; /* in hexadecimal */
	uint64_t offset;      /* within the module's file */
	uint64_t bias;	      /* from that to the address in its own tables */
	bool nameless;	      /* the last frame has no symbol, and is called module+0xoffset */
	size_t count;	      /* at least 1 */
	/* Innermost first. Each but the last was inlined into the next. */
	struct source_frame frames[DESCRIPTION_MAX_FRAMES];
};
