/* The values inside a chunk: LEB128 numbers, terminated strings, and typed entries of them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

#define WIRE_MAX_STRING_BYTES ((size_t)256 << 10)
#define WIRE_MORE 0x80 /* in each byte of a number but the last */

typedef ARRAY(uint8_t) byte_buffer;

void wire_put_bytes(byte_buffer *out, const void *bytes, size_t size);
void wire_drop_first(byte_buffer *buffer, size_t size);
void wire_put_number(byte_buffer *out, uint64_t number);
void wire_put_difference(byte_buffer *out, uint64_t number, uint64_t base);
void wire_put_real(byte_buffer *out, double number);
void wire_put_string(byte_buffer *out, const char *text);

/* An entry is its type, its length and whatever is put between these two calls. */
size_t wire_begin_entry(byte_buffer *out, uint64_t type);
void wire_end_entry(byte_buffer *out, size_t start);

/* Bytes being read. Past their end it gives zeros and empty strings, which is how old entries gain
 * fields. */
struct wire {
	const uint8_t *next;
	const uint8_t *end;
};

static inline size_t wire_left(const struct wire *in)
{
	return in->end - in->next;
}

/* Of any length, a byte at a time. */
static inline uint64_t wire_take_bytewise(struct wire *in)
{
	uint64_t number = 0;

	for (unsigned shift = 0; shift < 64 && wire_left(in); shift += 7) {
		uint8_t byte = *in->next++;

		number |= (uint64_t)(byte & ~WIRE_MORE) << shift;
		if (!(byte & WIRE_MORE))
			break;
	}
	return number;
}

/* Lengths vary at random, so a loop over the bytes would mostly be mispredicted. */
static inline __attribute__((always_inline)) uint64_t wire_take_number(struct wire *in)
{
	uint64_t word, last_bytes;

	if (wire_left(in) && !(*in->next & WIRE_MORE))
		return *in->next++;
	if (wire_left(in) < sizeof(word))
		return wire_take_bytewise(in);
	memcpy(&word, in->next, sizeof(word));
	last_bytes = ~word & UINT64_C(0x8080808080808080);
	if (!last_bytes)
		return wire_take_bytewise(in);
	in->next += __builtin_ctzll(last_bytes) / 8 + 1;
	word &= (last_bytes ^ (last_bytes - 1)) & UINT64_C(0x7f7f7f7f7f7f7f7f);
	word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
	word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
	return (word & UINT32_MAX) | word >> 32 << 28;
}

static inline uint64_t wire_take_difference(struct wire *in, uint64_t base)
{
	uint64_t zigzag = wire_take_number(in);

	return base + (zigzag >> 1 ^ -(zigzag & 1));
}

/* NAN in place of an infinity, which nothing measures. */
double wire_take_real(struct wire *in);

/* Points into the wire's bytes. */
const char *wire_take_string(struct wire *in);

static inline bool wire_take_entry(struct wire *in, uint64_t *type, struct wire *body)
{
	if (!wire_left(in))
		return false;
	*type = wire_take_number(in);

	uint64_t size = wire_take_number(in);
	if (size > wire_left(in))
		return false;
	*body = (struct wire){ in->next, in->next + size };
	in->next += size;
	return true;
}
