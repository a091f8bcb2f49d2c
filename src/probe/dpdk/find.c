/*
 * The tables are found by their shape, so symbols are neither needed nor trusted. The devices show
 * as a row of well-formed TAILQ heads, as far apart as two arrays of callback lists are long. The
 * start of the row is port 0. The fast table must then agree with them, port by port.
 */
#include "probe/dpdk/find.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/thread_id.h"
#include "symbols/image.h"

#define LINE_BYTES 64
#define LINE_WORDS (LINE_BYTES / DPDK_WORD_BYTES)
#define HEAD_BYTES (2 * DPDK_WORD_BYTES)
#define CHUNK_BYTES (256 << 10)
#define SEARCH_BYTES (UINT64_C(1) << 30)
#define BLIND_SEARCH_BYTES (UINT64_C(16) << 20)

#define FEWEST_PORTS 4
#define FEWEST_LISTS 64
#define MOST_LISTS 8192
#define LEAST_SPARE_BYTES 128
#define MOST_SPARE_BYTES 256

/* Memory can be laid out to keep any search busy. This is some seconds, in steps of about 0.1 us.
 */
#define MOST_STEPS 30000000
#define STEPS_PER_READ 10
#define BYTES_PER_STEP 128
#define STEPS_PER_IMAGE 10000

struct search {
	const struct memory *memory;
	const struct maps *maps;
	ARRAY(struct extent) segments;
	ARRAY(uint64_t) heads; /* in order of address */
	struct dpdk_tables tables;
	uint64_t steps;
};

static bool take_steps(struct search *search, uint64_t steps)
{
	search->steps += steps;
	return search->steps <= MOST_STEPS;
}

static bool look(struct search *search, uint64_t address, void *buffer, size_t bytes)
{
	return take_steps(search, STEPS_PER_READ + bytes / BYTES_PER_STEP) &&
	       memory_read(search->memory, address, buffer, bytes) == 0;
}

static bool is_library(const struct mapping *mapping)
{
	const char *name = basename(mapping->path);

	return mapping->protection & PROT_EXEC &&
	       (strstr(name, "librte_ethdev.so") == name || strstr(name, "libdpdk.so") == name);
}

enum dpdk_sign dpdk_sign(const struct maps *maps)
{
	static const char *const memory_names[] = { "/fbarray_memzone", "/rtemap_", "/memfd:seg_",
						    "/memfd:nohuge" };
	enum dpdk_sign sign = DPDK_NO_SIGN;

	array_each(mapping, &maps->list) {
		for (size_t i = 0; i < LENGTH(memory_names); i++)
			if (strstr(mapping->path, memory_names[i]))
				return DPDK_RUNNING;
		if (is_library(mapping))
			sign = DPDK_LOADED;
	}
	return sign;
}

static bool is_code(const struct search *search, uint64_t address)
{
	const struct mapping *mapping = maps_at(search->maps, address);

	return mapping && mapping->protection & PROT_EXEC;
}

/* Shows a function each 64-byte line, with the word after it, until the function returns true. */
static bool scan(struct search *search, const struct extent *segment,
		 bool (*visit)(struct search *search, uint64_t address, const uint64_t *words))
{
	uint64_t end =
		(segment->address + segment->size - DPDK_WORD_BYTES) / LINE_BYTES * LINE_BYTES;
	uint64_t *chunk = alloc_resize(NULL, CHUNK_BYTES + DPDK_WORD_BYTES, 1);
	bool found = false;

	for (uint64_t start = roundup(segment->address, LINE_BYTES); start < end && !found;
	     start += CHUNK_BYTES) {
		size_t bytes = MIN(CHUNK_BYTES, end - start);

		if (!look(search, start, chunk, bytes + DPDK_WORD_BYTES))
			break;
		for (size_t at = 0; at < bytes && !found; at += LINE_BYTES)
			found = visit(search, start + at, chunk + at / DPDK_WORD_BYTES);
	}
	free(chunk);
	return found;
}

/* An empty TAILQ points at itself. Otherwise its first item, from rte_malloc, points back. */
static bool is_head(struct search *search, uint64_t address, uint64_t first, uint64_t last)
{
	uint64_t back;

	if (!first)
		return last == address;
	return last && (first | last) % LINE_BYTES == 0 && maps_at(search->maps, first) &&
	       look(search, first + DPDK_WORD_BYTES, &back, sizeof(back)) && back == address;
}

static bool note_heads(struct search *search, uint64_t address, const uint64_t *words)
{
	for (size_t i = 0; i < LINE_WORDS; i++) {
		uint64_t head = address + i * DPDK_WORD_BYTES;
		size_t count = search->heads.count;

		if (!is_head(search, head, words[i], words[i + 1]))
			continue;
		/* A device's lists follow its head. Heads closer than that are a hash table's. */
		if (count &&
		    head - search->heads.items[count - 1] < 2 * FEWEST_LISTS * DPDK_WORD_BYTES)
			search->heads.count--;
		*array_push(&search->heads) = head;
	}
	return false;
}

static int by_value(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static bool has_head(struct search *search, uint64_t address)
{
	return take_steps(search, 1) && bsearch(&address, search->heads.items, search->heads.count,
						sizeof(address), by_value);
}

static bool fits_half(const struct search *search, unsigned side, const uint64_t *words)
{
	const struct dpdk_layout *layout = search->tables.layout;
	uint64_t lists = words[layout->lists_offset / DPDK_WORD_BYTES];

	if (!lists || !is_code(search, words[layout->function_offset / DPDK_WORD_BYTES]))
		return false;
	if (lists == dpdk_lists(&search->tables, side))
		return true;

	/* A stopped port has the lists of no device; one that is probed has the stub's. */
	const struct dpdk_tables *tables = &search->tables;
	const struct mapping *mapping = maps_at(search->maps, lists);

	return mapping && mapping->protection & PROT_WRITE &&
	       lists - tables->devices >= (uint64_t)tables->port_count * tables->device_bytes;
}

static bool fits_port(struct search *search, unsigned port, uint64_t address)
{
	const struct dpdk_layout *layout = search->tables.layout;
	size_t lists = layout->lists_offset / DPDK_WORD_BYTES;
	size_t queues = layout->queues_offset / DPDK_WORD_BYTES;
	unsigned side = dpdk_side_number(port, DPDK_RX);
	uint64_t halves[2][LINE_WORDS];

	if (!look(search, address, halves, sizeof(halves)) ||
	    !fits_half(search, side, halves[DPDK_RX]) ||
	    !fits_half(search, side + 1, halves[DPDK_TX]))
		return false;
	if (halves[DPDK_RX][lists] == halves[DPDK_TX][lists])
		return halves[DPDK_RX][queues] &&
		       halves[DPDK_RX][queues] == halves[DPDK_TX][queues];
	return halves[DPDK_RX][lists] == dpdk_lists(&search->tables, side) ||
	       strstr(maps_at(search->maps, halves[DPDK_RX][lists])->path, "/memfd:whystall-");
}

static bool starts_fast_table(struct search *search, uint64_t address, const uint64_t *words)
{
	const uint64_t port_bytes = 2 * DPDK_FAST_HALF_BYTES;
	unsigned ports = 0;

	if (!fits_half(search, 0, words) || fits_port(search, 0, address - port_bytes))
		return false;
	while (ports <= search->tables.port_count &&
	       fits_port(search, ports, address + ports * port_bytes))
		ports++;
	search->tables.fast_table = address;
	return ports == search->tables.port_count;
}

static bool is_callback_list(struct search *search, uint64_t address)
{
	struct dpdk_callback callback;

	for (int length = 0; address; length++, address = (uintptr_t)callback.next)
		if (length == DPDK_LONGEST_LIST ||
		    !look(search, address, &callback, sizeof(callback)) ||
		    !is_code(search, (uintptr_t)callback.function))
			return false;
	return true;
}

static bool fits_device(struct search *search, unsigned side)
{
	const struct dpdk_tables *tables = &search->tables;
	uint64_t lists[FEWEST_LISTS];
	uint64_t function;

	if (!look(search, dpdk_device_function(tables, side), &function, sizeof(function)) ||
	    !look(search, dpdk_lists(tables, side), lists, sizeof(lists)))
		return false;
	for (size_t i = 0; i < LENGTH(lists); i++)
		if (!is_callback_list(search, lists[i]))
			return false;
	return !function || is_code(search, function);
}

static bool fits_layout(struct search *search, const struct dpdk_layout *layout)
{
	struct dpdk_tables *tables = &search->tables;
	uint32_t spare_bytes = tables->device_bytes - 2 * tables->list_count * DPDK_WORD_BYTES;

	tables->layout = layout;
	if (!layout->has_fast_table) {
		tables->fast_table = 0;
		return tables->device_lists_offset == layout->device_lists_offset &&
		       spare_bytes == layout->device_spare_bytes;
	}
	array_each(segment, &search->segments)
		if (scan(search, segment, starts_fast_table))
			return true;
	return false;
}

static bool starts_devices(struct search *search, uint64_t head, uint32_t list_count,
			   uint32_t spare_bytes)
{
	struct dpdk_tables *tables = &search->tables;
	uint32_t device_bytes = 2 * list_count * DPDK_WORD_BYTES + spare_bytes;
	uint32_t ports = 1;

	if (has_head(search, head - device_bytes))
		return false;
	while (has_head(search, head + (uint64_t)ports * device_bytes))
		ports++;
	if (ports < FEWEST_PORTS)
		return false;

	/* In every release the head is in the device's second line. */
	tables->devices = head / LINE_BYTES * LINE_BYTES - LINE_BYTES;
	tables->device_lists_offset = head + HEAD_BYTES - tables->devices;
	tables->device_bytes = device_bytes;
	tables->list_count = list_count;
	tables->port_count = ports;
	for (unsigned side = 0; side < 2 * ports; side++)
		if (!fits_device(search, side))
			return false;
	for (size_t i = 0; i < dpdk_layout_count; i++)
		if (fits_layout(search, &dpdk_layouts[i]))
			return true;
	return false;
}

static bool search_segment(struct search *search, const struct extent *segment)
{
	if (segment->size < FEWEST_PORTS * 2 * FEWEST_LISTS * DPDK_WORD_BYTES)
		return false;
	search->heads.count = 0;
	scan(search, segment, note_heads);
	array_each(head, &search->heads)
		for (uint32_t lists = FEWEST_LISTS; lists <= MOST_LISTS; lists *= 2)
			for (uint32_t spare = LEAST_SPARE_BYTES; spare <= MOST_SPARE_BYTES;
			     spare += LINE_BYTES)
				if (starts_devices(search, *head, lists, spare))
					return true;
	return false;
}

/* Closes the image. Earlier segments stay in the search: one table may be in each of two images. */
static bool search_image(struct search *search, struct image *image, uint64_t most_bytes)
{
	size_t first = search->segments.count;
	struct extent segment;

	for (size_t i = 0; image_segment(image, PROT_WRITE, i, &segment); i++)
		*array_push(&search->segments) =
			(struct extent){ segment.address, MIN(segment.size, most_bytes) };
	image_close(image);
	for (size_t i = first; i < search->segments.count; i++)
		if (search_segment(search, &search->segments.items[i]))
			return true;
	return false;
}

static bool is_other_module(const struct mapping *mapping)
{
	return mapping->protection & PROT_EXEC && mapping->inode && !is_library(mapping);
}

static bool search_modules(struct search *search, bool (*wanted)(const struct mapping *mapping))
{
	struct image *image;
	struct error ignored;

	array_each(mapping, &search->maps->list)
		if (wanted(mapping) && take_steps(search, STEPS_PER_IMAGE) &&
		    image_open(&image, search->memory->pid, mapping, &ignored) == 0 &&
		    search_image(search, image, SEARCH_BYTES))
			return true;
	return false;
}

static bool search_process(struct search *search)
{
	enum dpdk_sign sign = dpdk_sign(search->maps);
	struct image *program;
	struct error ignored;

	if (image_open_program(&program, search->memory->pid, search->maps, &ignored) == 0 &&
	    search_image(search, program, sign == DPDK_NO_SIGN ? BLIND_SEARCH_BYTES : SEARCH_BYTES))
		return true;
	if (sign >= DPDK_LOADED && search_modules(search, is_library))
		return true;
	/* It may be linked into a plugin. */
	return sign == DPDK_RUNNING && search_modules(search, is_other_module);
}

/* Linked statically, glibc still shows by the robust list that it registers at its start. */
static bool uses_glibc(pid_t pid, const struct maps *maps)
{
	void *list = NULL;
	size_t bytes;

	if (maps_library(maps, "libc.so.6") || maps_library(maps, "libc-2."))
		return true;
	return !maps_library(maps, "ld-musl") &&
	       syscall(SYS_get_robust_list, pid, &list, &bytes) == 0 && list;
}

int dpdk_find(struct dpdk_tables *tables, const struct memory *memory, const struct maps *maps,
	      struct error *err)
{
	struct search search = { .memory = memory, .maps = maps };
	bool found = search_process(&search);

	array_free(&search.segments);
	array_free(&search.heads);
	if (search.steps > MOST_STEPS) {
		error_set(err, E2BIG,
			  "the search for its table of ports took too long, so nothing was written "
			  "to the program");
		error_remedy(err, "its ports' own counters are still recorded");
		return -E2BIG;
	}
	if (!found) {
		error_set(err, ENOENT,
			  "no table of ports in a known layout was found, so nothing "
			  "was written to the program");
		error_remedy(err, "polls are counted in programs that use the Ethernet ports of "
				  "DPDK 19.11 to 26.07");
		return -ENOENT;
	}
	*tables = search.tables;
	tables->tid_offset = uses_glibc(memory->pid, maps) ? GLIBC_TID_OFFSET : MUSL_TID_OFFSET;
	return 0;
}
