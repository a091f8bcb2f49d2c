#include "fuzz.h"

struct input input_take(struct input *input, const char *separator)
{
	const uint8_t *found = memmem(input->bytes, input->size, separator, strlen(separator));
	struct input taken = { input->bytes, found ? (size_t)(found - input->bytes) : input->size };
	size_t used = taken.size + (found ? strlen(separator) : 0);

	input->bytes += used;
	input->size -= used;
	return taken;
}

bool input_has(struct input input, const char *word)
{
	return memmem(input.bytes, input.size, word, strlen(word));
}

bool input_starts_with(struct input input, const char *prefix)
{
	return input.size >= strlen(prefix) && memcmp(input.bytes, prefix, strlen(prefix)) == 0;
}

char *input_text(struct input input)
{
	return alloc_check(strndup((const char *)input.bytes, input.size));
}
