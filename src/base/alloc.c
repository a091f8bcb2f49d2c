#include "base/alloc.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/* AddressSanitizer sees only where a block ends. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define ARENA_BLOCK_BYTES ((size_t)1)
#else
#define ARENA_BLOCK_BYTES ((size_t)64 << 10)
#endif

struct arena_block {
	struct arena_block *previous;
	alignas(max_align_t) char bytes[];
};

static void (*on_failure)(void);

void alloc_on_failure(void (*handler)(void))
{
	on_failure = handler;
}

void *alloc_check(void *memory)
{
	if (memory)
		return memory;
	if (on_failure)
		on_failure();
	abort();
}

void *alloc_zeroed(size_t count, size_t size)
{
	return alloc_check(calloc(MAX(count, 1), size));
}

void *alloc_resize(void *memory, size_t count, size_t size)
{
	return alloc_check(reallocarray(memory, MAX(count, 1), size));
}

char *alloc_string(const char *text)
{
	return alloc_check(strdup(text));
}

char *alloc_vprintf(const char *format, va_list args)
{
	char *text;

	return alloc_check(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *alloc_printf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = alloc_vprintf(format, args);
	va_end(args);
	return text;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	size = roundup(MAX(size, 1), alignof(max_align_t));
	if (size > arena->left) {
		size_t capacity = MAX(size, ARENA_BLOCK_BYTES);
		struct arena_block *block = alloc_zeroed(1, sizeof(*block) + capacity);

		block->previous = arena->block;
		arena->block = block;
		arena->left = capacity;
	}
	arena->left -= size;
	return arena->block->bytes + arena->left;
}

char *arena_string(struct arena *arena, const char *text)
{
	size_t size = strlen(text) + 1;

	return memcpy(arena_alloc(arena, size), text, size);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = alloc_vprintf(format, args);
	va_end(args);
	char *kept = arena_string(arena, text);
	free(text);
	return kept;
}

void arena_free(struct arena *arena)
{
	while (arena->block) {
		struct arena_block *previous = arena->block->previous;

		free(arena->block);
		arena->block = previous;
	}
	arena->left = 0;
}
