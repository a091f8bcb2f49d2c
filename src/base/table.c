#include "base/table.h"

#include <stdalign.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/hash.h"

#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)hash_bytes(key, size))
#define uthash_malloc(size) alloc_resize(NULL, 1, size)
#include <uthash.h>

struct table_entry {
	UT_hash_handle hh;
	alignas(8) char value[]; /* followed by the key */
};

static struct table_entry *entry_of(const void *value)
{
	return (struct table_entry *)((char *)value - offsetof(struct table_entry, value));
}

static void *value_of(struct table_entry *entry)
{
	return entry ? entry->value : NULL;
}

void *table_find(const struct table *table, const void *key, size_t key_size)
{
	struct table_entry *entry;

	HASH_FIND(hh, table->head, key, key_size, entry);
	return value_of(entry);
}

void *table_get(struct table *table, const void *key, size_t key_size, size_t value_size)
{
	void *found = table_find(table, key, key_size);

	if (found)
		return found;

	struct table_entry *entry = alloc_zeroed(1, sizeof(*entry) + value_size + key_size);
	const void *kept_key = memcpy(entry->value + value_size, key, key_size);

	HASH_ADD_KEYPTR(hh, table->head, kept_key, key_size, entry);
	return entry->value;
}

void table_remove(struct table *table, void *value)
{
	struct table_entry *entry = entry_of(value);

	HASH_DEL(table->head, entry);
	free(entry);
}

size_t table_count(const struct table *table)
{
	return HASH_COUNT(table->head);
}

void table_free(struct table *table)
{
	struct table_entry *entry = table->head;

	HASH_CLEAR(hh, table->head);
	while (entry) {
		struct table_entry *next = entry->hh.next;

		free(entry);
		entry = next;
	}
}

void *table_first(const struct table *table)
{
	return value_of(table->head);
}

void *table_next(const void *value)
{
	return value_of(entry_of(value)->hh.next);
}
