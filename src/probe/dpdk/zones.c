/*
 * The zones are in an rte_fbarray called "memzone", whose header is part of DPDK's configuration.
 * That is a mapped file called "config" or, with --no-shconf or --in-memory, a static variable of
 * the EAL. Either way the header is known by its name and its element size, so no symbol is needed.
 */
#include "probe/dpdk/zones.h"

#include <sys/param.h>

#define MOST_ZONES 65536
#define ZONES_PER_READ 512

#define CHUNK_BYTES (256 << 10)
#define STEP_BYTES (8 << 20)
/* Libraries are linked last, so the EAL's variables lie near the end of a program's. */
#define MOST_BYTES_PER_MAPPING (256 << 20)
#define MOST_MAPPINGS_OF_MODULE 16

struct fbarray {
	char name[64];
	uint32_t count;
	uint32_t length;
	uint32_t element_bytes;
	uint64_t data;
};

static const char fbarray_name[] = "memzone";

static bool lists_zones(const struct fbarray *array)
{
	return memcmp(array->name, fbarray_name, sizeof(fbarray_name)) == 0 &&
	       array->element_bytes == sizeof(struct memzone) && array->length &&
	       array->length <= MOST_ZONES && array->count <= array->length && array->data;
}

enum likelihood {
	IN_OTHER_MODULE,
	IN_PROGRAM,
	IN_EAL,
	IN_CONFIG_FILE,
	LIKELIHOODS
};

static bool is_config(const char *path)
{
	const char *name = strrchr(path, '/') ?: "";

	return strcmp(name, "/config") == 0 || strcmp(name, "/config (deleted)") == 0;
}

/* Other files hold packets, or are a device's registers, which must never be read. */
static bool is_module(const struct maps *maps, const struct mapping *file)
{
	size_t index = file - maps->list.items;

	for (size_t back = 1; back <= MIN(index, MOST_MAPPINGS_OF_MODULE); back++) {
		const struct mapping *code = file - back;

		if (code->inode == file->inode && code->device == file->device &&
		    (code->protection & (PROT_EXEC | PROT_WRITE)) == PROT_EXEC)
			return true;
	}
	return false;
}

static enum likelihood likelihood(const struct maps *maps, const struct mapping *file, pid_t pid)
{
	if (is_config(file->path))
		return IN_CONFIG_FILE;
	if (!is_module(maps, file))
		return LIKELIHOODS;
	if (strstr(file->path, "/librte_eal."))
		return IN_EAL;
	return maps_is_program(file, pid) ? IN_PROGRAM : IN_OTHER_MODULE;
}

static struct stretch tail_of(const struct mapping *mapping)
{
	uint64_t bytes = MIN(mapping->end - mapping->start, MOST_BYTES_PER_MAPPING);

	return (struct stretch){ mapping->end - bytes, mapping->end };
}

void zone_search_begin(struct zone_search *search, const struct maps *maps, pid_t pid)
{
	typeof(search->left) ranked[LIKELIHOODS] = { 0 };

	array_each(file, &maps->list) {
		enum likelihood rank = file->inode && file->protection & PROT_WRITE
					       ? likelihood(maps, file, pid)
					       : LIKELIHOODS;
		const struct mapping *bss = maps_at(maps, file->end);

		if (rank == LIKELIHOODS)
			continue;
		*array_push(&ranked[rank]) = tail_of(file);
		if (rank != IN_CONFIG_FILE && bss && !bss->inode && bss->protection & PROT_WRITE) {
			struct stretch *data = &ranked[rank].items[ranked[rank].count - 1];

			/* The header may lie across the two. */
			if (tail_of(bss).start == data->end)
				data->end = bss->end;
			else
				*array_push(&ranked[rank]) = tail_of(bss);
		}
	}
	search->left.count = 0;
	for (size_t rank = 0; rank < LIKELIHOODS; rank++) {
		array_each(stretch, &ranked[rank])
			*array_push(&search->left) = *stretch;
		array_free(&ranked[rank]);
	}
}

static bool read_header(struct fbarray *array, const struct memory *memory, uint64_t header)
{
	return memory_read(memory, header, array, sizeof(*array)) == 0 && lists_zones(array);
}

uint64_t zone_search_step(struct zone_search *search, const struct memory *memory)
{
	uint64_t *words = alloc_resize(NULL, CHUNK_BYTES, 1), wanted, header = 0;
	struct fbarray array;

	memcpy(&wanted, fbarray_name, sizeof(wanted));
	for (size_t spent = 0; search->left.count && spent < STEP_BYTES && !header;) {
		struct stretch *stretch = &search->left.items[search->left.count - 1];
		size_t bytes = MIN(stretch->end - stretch->start, CHUNK_BYTES);
		uint64_t start = stretch->end -= bytes;

		spent += bytes;
		search->left.count -= stretch->end == stretch->start;
		if (memory_read(memory, start, words, bytes) < 0)
			continue;
		for (size_t i = 0; i < bytes / sizeof(*words) && !header; i++)
			if (words[i] == wanted &&
			    read_header(&array, memory, start + i * sizeof(*words)))
				header = start + i * sizeof(*words);
	}
	free(words);
	return header;
}

uint32_t zones_count(const struct memory *memory, uint64_t header)
{
	struct fbarray array;

	return read_header(&array, memory, header) ? array.count : 0;
}

static int by_address(const void *left, const void *right)
{
	const struct zone *a = left, *b = right;

	return COMPARE(a->is.address, b->is.address);
}

bool zones_read(zone_list *zones, const struct memory *memory, uint64_t header)
{
	struct memzone some[ZONES_PER_READ];
	struct fbarray array;

	zones->count = 0;
	if (!read_header(&array, memory, header))
		return false;
	/* DPDK zeroes a zone that is freed. */
	for (size_t first = 0; first < array.length && zones->count < array.count;
	     first += ZONES_PER_READ) {
		size_t count = MIN(array.length - first, ZONES_PER_READ);
		uint64_t start = array.data + first * sizeof(*some);

		if (memory_read(memory, start, some, count * sizeof(*some)) < 0)
			return false;
		for (size_t i = 0; i < count; i++)
			if (some[i].address && memchr(some[i].name, 0, ZONE_NAME_BYTES))
				*array_push(zones) =
					(struct zone){ some[i], start + i * sizeof(*some) };
	}
	array_sort(zones, by_address);
	return true;
}

const char *zone_named(const struct zone *zone, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(zone->is.name, prefix, length) == 0 ? zone->is.name + length : NULL;
}

const struct zone *zone_at(const zone_list *zones, uint64_t address)
{
	const struct zone key = { .is.address = address };

	return zones->count ? bsearch(&key, zones->items, zones->count, sizeof(key), by_address)
			    : NULL;
}

const struct mapping *zones_shared_file(const struct maps *maps)
{
	/* Without the first there are no secondaries, but a forked child shares the others. */
	static const char *const names[] = { "/fbarray_memzone", "/memfd:nohuge", "/memfd:seg_",
					     "/rtemap_" };

	for (size_t i = 0; i < LENGTH(names); i++)
		array_each(mapping, &maps->list)
			if (strstr(mapping->path, names[i]))
				return mapping;
	return NULL;
}
