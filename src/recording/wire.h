/* The values inside a chunk: LEB128 numbers, terminated strings, and typed entries of them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

#define WIRE_MAX_STRING_BYTES ((size_t)64 << 10)

typedef ARRAY(uint8_t) byte_buffer;

void wire_put_bytes(byte_buffer *out, const void *bytes, size_t size);
void wire_put_number(byte_buffer *out, uint64_t number);
void wire_put_difference(byte_buffer *out, uint64_t number, uint64_t base);
void wire_put_string(byte_buffer *out, const char *text);

/* An entry is its type, its length and whatever is put between these two calls. */
size_t wire_begin_entry(byte_buffer *out, uint64_t type);
void wire_end_entry(byte_buffer *out, size_t start);

/* Past its end a cursor gives zeros and empty strings, which is how old entries gain fields. */
struct cursor {
	const uint8_t *next;
	const uint8_t *end;
};

static inline size_t cursor_left(const struct cursor *in)
{
	return in->end - in->next;
}

uint64_t wire_take_number(struct cursor *in);
uint64_t wire_take_difference(struct cursor *in, uint64_t base);

/* Points into the cursor's bytes. */
const char *wire_take_string(struct cursor *in);

bool wire_take_entry(struct cursor *in, uint64_t *type, struct cursor *body);
