#include "probe/dpdk/event_table.h"

#include <errno.h>
#include <sys/param.h>

#include "probe/dpdk/shared.h"
#include "symbols/image.h"

#define ENTRY_BYTES (EVENT_ENTRY_WORDS * sizeof(uint64_t))
#define LINE_BYTES 64
#define CHUNK_BYTES (256 << 10)
#define SEARCH_BYTES (UINT64_C(1) << 28) /* in all */
#define LAST_KNOWN_RELEASE 2607

/* Newest first. */
static const struct event_layout layouts[] = {
	{ 2411, .entry_bytes = 128, .burst_word = 4 },
	/* A reserved word too many took it into a third cache line. */
	{ 2111, .entry_bytes = 192, .burst_word = 6, .single_word = 5 },
};

/* How struct rte_eventdev_data starts, in all of these. */
struct device_start {
	int32_t socket;
	uint8_t number, queue_count, port_count;
	uint64_t first_port;
};

const struct event_layout *event_layout_for(const char *version)
{
	char *rest;
	unsigned long year = strtoul(version, &rest, 10);
	unsigned long release = *rest == '.' ? 100 * year + strtoul(rest + 1, NULL, 10) : 0;

	for (size_t i = 0; i < LENGTH(layouts) && release <= LAST_KNOWN_RELEASE; i++)
		if (release >= layouts[i].first_release)
			return &layouts[i];
	return NULL;
}

/* The number of the started device that these are the ports of, or -1. The dummies' are NULL. */
static int device_of(const struct memory *memory, uint64_t ports)
{
	const size_t ahead = offsetof(struct device_start, first_port);
	struct device_start start;

	if (ports % LINE_BYTES != ahead ||
	    memory_read(memory, ports - ahead, &start, sizeof(start)) < 0)
		return -1;
	return start.first_port && start.port_count && start.number < DPDK_EVENT_DEVICES
		       ? start.number
		       : -1;
}

bool event_entry_read(uint64_t words[EVENT_ENTRY_WORDS], const struct event_table *table,
		      const struct memory *memory, unsigned device)
{
	return memory_read(memory, event_entry_address(table, device), words, ENTRY_BYTES) == 0 &&
	       device_of(memory, words[0]) == (int)device;
}

struct search {
	const struct event_layout *layout;
	const struct memory *memory;
	const struct maps *maps;
	uint64_t address; /* of the table; 0 until one is seen */
	uint64_t searched_bytes;
	bool is_ambiguous; /* the program keeps a copy, and only the real one may be written to */
};

/* A driver may leave out a function, but not the first to enqueue a burst, nor that to dequeue. */
static bool has_functions(const struct search *search, const uint64_t *words)
{
	const struct event_layout *layout = search->layout;
	unsigned enqueue_burst_word = layout->single_word ? 2 : 1;

	if (!words[enqueue_burst_word] || !words[layout->burst_word] ||
	    words[EVENT_ENTRY_WORDS - 1])
		return false;
	for (size_t i = 1; i < EVENT_ENTRY_WORDS; i++) {
		const struct mapping *mapping = maps_at(search->maps, words[i]);

		if (words[i] && !(mapping && mapping->protection & PROT_EXEC))
			return false;
	}
	return true;
}

static void take_if_entry(struct search *search, const struct extent *segment, uint64_t address,
			  const uint64_t *words)
{
	if (words[0] % LINE_BYTES != offsetof(struct device_start, first_port) ||
	    !has_functions(search, words))
		return;

	int device = device_of(search->memory, words[0]);
	uint64_t table = address - (uint64_t)device * search->layout->entry_bytes;

	if (device < 0 || table < segment->address)
		return;
	search->is_ambiguous |= search->address && search->address != table;
	search->address = table;
}

static void search_extent(struct search *search, const struct extent *extent)
{
	uint64_t size = MIN(extent->size, SEARCH_BYTES - search->searched_bytes);
	uint64_t end = extent->address + size;
	uint64_t *chunk = alloc_resize(NULL, CHUNK_BYTES + ENTRY_BYTES, 1);

	search->searched_bytes += size;
	for (uint64_t start = roundup(extent->address, LINE_BYTES); start < end;
	     start += CHUNK_BYTES) {
		size_t bytes = MIN(CHUNK_BYTES + ENTRY_BYTES, end - start);

		if (memory_read(search->memory, start, chunk, bytes) < 0)
			break;
		for (size_t at = 0; at + ENTRY_BYTES <= bytes; at += LINE_BYTES)
			take_if_entry(search, extent, start + at, chunk + at / sizeof(*chunk));
	}
	free(chunk);
}

/* Closes the image. A symbol only narrows the search. */
static void search_image(struct search *search, struct image *image)
{
	struct extent extent;

	if (image_symbol(image, "rte_event_fp_ops", &extent))
		search_extent(search, &extent);
	else
		for (size_t i = 0; image_segment(image, PROT_WRITE, i, &extent); i++)
			search_extent(search, &extent);
	image_close(image);
}

int event_table_find(struct event_table *table, const struct event_layout *layout,
		     const struct memory *memory, const struct maps *maps, struct error *err)
{
	const struct mapping *library = maps_library(maps, "librte_eventdev.so");
	struct search search = { layout, memory, .maps = maps };
	struct image *image;

	/* The live table is in the program if the linker has moved it there. */
	if (library && image_open(&image, memory->pid, library, err) == 0)
		search_image(&search, image);
	if (!search.address && image_open_program(&image, memory->pid, maps, err) == 0)
		search_image(&search, image);
	if (search.is_ambiguous) {
		error_set(err, ENOTUNIQ,
			  "process %d has more than one table that could be rte_event_fp_ops",
			  memory->pid);
		error_remedy(err, "run it unstripped");
		return -ENOTUNIQ;
	}
	if (!search.address) {
		error_set(err, ENOENT, "no started event device was found in process %d",
			  memory->pid);
		error_remedy(err, "record while it is processing events");
		return -ENOENT;
	}
	*table = (struct event_table){ layout, search.address };
	return 0;
}
