/* Reading the fields of untrusted data, at any alignment. Past its end they are zero or empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct bytes {
	const char *at;
	size_t left;
	bool overrun;
};

static inline struct bytes bytes_take(struct bytes *from, uint64_t count, size_t size)
{
	struct bytes part = { .at = from->at };

	if (count > from->left / size) {
		*from = (struct bytes){ from->at, 0, true };
		return part;
	}
	part.left = count * size;
	from->at += part.left;
	from->left -= part.left;
	return part;
}

static inline void bytes_copy(struct bytes *from, void *to, size_t size)
{
	struct bytes part = bytes_take(from, 1, size);

	if (part.left)
		memcpy(to, part.at, size);
}

static inline uint64_t bytes_u64(struct bytes *from)
{
	uint64_t value = 0;

	bytes_copy(from, &value, sizeof(value));
	return value;
}

static inline uint32_t bytes_u32(struct bytes *from)
{
	uint32_t value = 0;

	bytes_copy(from, &value, sizeof(value));
	return value;
}

static inline uint64_t bytes_u64_at(struct bytes from, size_t index)
{
	bytes_take(&from, index, sizeof(uint64_t));
	return bytes_u64(&from);
}

/* Empty unless it ends in time. */
static inline const char *bytes_string(struct bytes from)
{
	return from.left && memchr(from.at, '\0', from.left) ? from.at : "";
}
