#include "recording/wire.h"

#include <math.h>

#define MAX_NUMBER_BYTES 10

union real {
	double number;
	uint64_t bits;
};

static size_t encode_number(uint8_t *bytes, uint64_t number)
{
	size_t size = 0;

	for (; number >= WIRE_MORE; number >>= 7)
		bytes[size++] = number | WIRE_MORE;
	bytes[size++] = number;
	return size;
}

void wire_put_bytes(byte_buffer *out, const void *bytes, size_t size)
{
	if (size)
		memcpy(array_extend(out, size), bytes, size);
}

void wire_drop_first(byte_buffer *buffer, size_t size)
{
	buffer->count -= size;
	if (size)
		memmove(buffer->items, buffer->items + size, buffer->count);
}

void wire_put_number(byte_buffer *out, uint64_t number)
{
	size_t size = encode_number(array_extend(out, MAX_NUMBER_BYTES), number);

	out->count -= MAX_NUMBER_BYTES - size;
}

void wire_put_difference(byte_buffer *out, uint64_t number, uint64_t base)
{
	uint64_t difference = number - base;

	wire_put_number(out, difference << 1 ^ -(difference >> 63));
}

void wire_put_real(byte_buffer *out, double number)
{
	wire_put_number(out, (union real){ .number = number }.bits);
}

void wire_put_string(byte_buffer *out, const char *text)
{
	if (text)
		wire_put_bytes(out, text, strnlen(text, WIRE_MAX_STRING_BYTES));
	wire_put_bytes(out, "", 1);
}

size_t wire_begin_entry(byte_buffer *out, uint64_t type)
{
	wire_put_number(out, type);
	return out->count;
}

void wire_end_entry(byte_buffer *out, size_t start)
{
	uint8_t length[MAX_NUMBER_BYTES];
	size_t body_size = out->count - start;
	size_t size = encode_number(length, body_size);

	wire_put_bytes(out, length, size);
	memmove(out->items + start + size, out->items + start, body_size);
	memcpy(out->items + start, length, size);
}

double wire_take_real(struct wire *in)
{
	double number = (union real){ .bits = wire_take_number(in) }.number;

	return isinf(number) ? NAN : number;
}

const char *wire_take_string(struct wire *in)
{
	const char *text = (const char *)in->next;
	const uint8_t *terminator = memchr(text, '\0', wire_left(in));

	in->next = terminator ? terminator + 1 : in->end;
	return terminator ? text : "";
}
