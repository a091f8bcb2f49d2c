/*
 * Allocation that cannot return NULL. Running out of memory ends whystall as a kill would, which
 * the recording and the probes are built to survive. Bound any size that comes from outside first.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

/* The handler must not return. Without one, failure aborts. */
void alloc_on_failure(void (*handler)(void));

/* Passes on what a library allocated, or fails as above if that is NULL. */
void *alloc_check(void *memory) ALLOCATES;

void *alloc_zeroed(size_t count, size_t size) ALLOCATES;
void *alloc_resize(void *memory, size_t count, size_t size) ALLOCATES;
char *alloc_string(const char *text) ALLOCATES;
char *alloc_printf(const char *format, ...) ALLOCATES __attribute__((format(printf, 1, 2)));
char *alloc_vprintf(const char *format, va_list args) ALLOCATES
	__attribute__((format(printf, 1, 0)));

/* Zeroed memory that is all freed at once. A zeroed arena is empty. */
struct arena {
	struct arena_block *block;
	size_t left;
};

void *arena_alloc(struct arena *arena, size_t size) ALLOCATES;
char *arena_string(struct arena *arena, const char *text) ALLOCATES;
char *arena_printf(struct arena *arena, const char *format, ...) ALLOCATES
	__attribute__((format(printf, 2, 3)));
void arena_free(struct arena *arena);
