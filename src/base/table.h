/*
 * A hash table from bytes to a value that it stores itself and never moves. A zeroed table is
 * empty. Keys are compared as bytes, so a struct used as a key must have no padding.
 */
#pragma once

#include <stddef.h>

struct table {
	struct table_entry *head;
};

void *table_find(const struct table *table, const void *key, size_t key_size);

/* Finds the key's value, or adds a zeroed one. */
void *table_get(struct table *table, const void *key, size_t key_size, size_t value_size)
	__attribute__((returns_nonnull));

void table_remove(struct table *table, void *value);
size_t table_count(const struct table *table);
void table_free(struct table *table);

void *table_first(const struct table *table);
void *table_next(const void *value);

/* Visits values in the order they were added. The body may remove the current one. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a new name */
#define table_each(type, value, table)                        \
	for (type *value = table_first(table), *value##_next; \
	     value && (value##_next = table_next(value), 1); value = value##_next)
/* NOLINTEND(bugprone-macro-parentheses) */
