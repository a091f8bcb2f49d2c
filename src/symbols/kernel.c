#include "symbols/kernel.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/privilege.h"
#include "symbols/labels.h"
#include "symbols/past.h"
#include "symbols/shared.h"
#include "symbols/sorted.h"

/* kallsyms gives no sizes. Code further than this from a symbol was loaded after we read it. */
#define MAX_FUNCTION_BYTES (UINT64_C(256) << 10)
#define BLOCK_BYTES (1 << 16)
#define CORE "[kernel]"
#define RUNNING_SYMBOLS "/proc/kallsyms"

struct kernel_symbol {
	uint64_t address;
	const char *name; /* NULL marks where code ends */
	const char *module;
};

struct kernel {
	struct symbols *symbols;
	uint64_t id;
	bool tried;
	ARRAY(struct kernel_symbol) list;
	struct arena names;
	struct labels announced;

	/* Only for a past one. */
	const struct past_kernel *past;
	struct labels modules;
	bool may_be_running; /* its symbols are from perf's cache, which is the quicker to read */
};

/* What a list of symbols says of a past kernel. */
struct bearings {
	const struct past_kernel *past;
	uint64_t landmark_address;
	bool ends_alike;
};

struct kernel *kernel_new(struct symbols *symbols)
{
	struct kernel *kernel = alloc_zeroed(1, sizeof(*kernel));

	kernel->symbols = symbols;
	kernel->id = symbols_new_id(symbols);
	return kernel;
}

void kernel_free(struct kernel *kernel)
{
	if (!kernel)
		return;
	labels_free(&kernel->announced);
	labels_free(&kernel->modules);
	arena_free(&kernel->names);
	array_free(&kernel->list);
	free(kernel);
}

void kernel_announce(struct kernel *kernel, uint64_t address, uint64_t size, const char *name)
{
	labels_add(&kernel->announced, address, size, name, symbols_new_id(kernel->symbols));
}

void kernel_place_module(struct kernel *kernel, uint64_t address, uint64_t size, const char *name)
{
	labels_add(&kernel->modules, address, size, name, 0);
}

static bool is_internal(const char *name, const char *start, size_t length)
{
	return name[0] == '_' && strncmp(name, start, length) == 0;
}

static void take_bearings(struct bearings *bearings, const char *name, uint64_t address)
{
	if (name[0] == bearings->past->landmark[0] && strcmp(name, bearings->past->landmark) == 0)
		bearings->landmark_address = address;
	if (name[0] == '_' && (strcmp(name, "_etext") == 0 || strcmp(name, "_edata") == 0))
		bearings->ends_alike |= address == bearings->past->end;
}

/* There are over 100,000, which makes strtoull() too slow. */
static uint64_t take_address(char **line)
{
	uint64_t address = 0;
	char *at = *line;

	for (; isxdigit((unsigned char)*at); at++)
		address = address << 4 | ((*at & 0xf) + 9 * (*at >> 6));
	*line = at;
	return address;
}

/* "ffffffffc0a01000 t name\t[module]". Hidden addresses are zero. */
static void parse_line(struct kernel *kernel, char *line, char *end, struct bearings *bearings)
{
	uint64_t address = take_address(&line);

	if (!address || end - line < 4)
		return;

	char kind = (char)(line[1] | ('a' - 'A')), *name = line + 3;
	char *tab = memchr(name, '\t', end - name);

	if (tab)
		*tab = '\0';
	if (bearings)
		take_bearings(bearings, name, address);
	/* The latter is padding before each function. */
	if ((kind != 't' && kind != 'w') || is_internal(name, "__pfx_", strlen("__pfx_")))
		return;

	bool ends_code = is_internal(name, "_etext", sizeof("_etext")) ||
			 is_internal(name, "_einittext", sizeof("_einittext"));
	char *kept = memcpy(arena_alloc(&kernel->names, end - name + 1), name, end - name + 1);

	*array_push(&kernel->list) = (struct kernel_symbol){
		.address = address,
		.name = ends_code ? NULL : kept,
		.module = tab && tab[1] ? kept + (tab + 1 - name) : CORE,
	};
}

/* Returns how much is left at its start: a line that has yet to end. */
static size_t parse_block(struct kernel *kernel, char *block, size_t size,
			  struct bearings *bearings)
{
	char *line = block;

	for (char *end; (end = memchr(line, '\n', block + size - line)); line = end + 1) {
		*end = '\0';
		parse_line(kernel, line, end, bearings);
	}
	memmove(block, line, block + size - line);
	return block + size - line;
}

/* A look-up finds the last of several names for an address, so the plainest goes last. */
static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	if (!a->name || !b->name)
		return COMPARE(!b->name, !a->name);
	return COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
}

/* The core's symbols, which are most, come in order of address already. */
static void sort_symbols(struct kernel_symbol *symbols, size_t count)
{
	size_t ordered = 1;
	uint64_t lowest = UINT64_MAX;

	while (ordered < count && symbols[ordered - 1].address <= symbols[ordered].address)
		ordered++;
	for (size_t i = ordered; i < count; i++)
		lowest = MIN(lowest, symbols[i].address);
	for (size_t start = 0, end; start < count; start = end) {
		end = start < ordered && symbols[start].address < lowest ? start + 1 : count;
		while (end < count && symbols[end].address == symbols[start].address)
			end++;
		if (end - start > 1)
			qsort(symbols + start, end - start, sizeof(*symbols), compare_symbols);
	}
}

static void read_symbols(struct kernel *kernel, const char *path, struct bearings *bearings)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char block[BLOCK_BYTES];
	size_t left = 0;

	kernel->tried = true;
	if (fd < 0)
		return;
	for (ssize_t got; (got = read(fd, block + left, sizeof(block) - left)) > 0;)
		left = parse_block(kernel, block, left + got, bearings);
	close(fd);
	sort_symbols(kernel->list.items, kernel->list.count);
}

static bool is_running(const struct past_kernel *past)
{
	char notes[4096], id[2 * BUILD_ID_MAX_BYTES + 1] = "";
	ssize_t size = file_read(notes, sizeof(notes), "/sys/kernel/notes");
	struct utsname running;
	Elf64_Nhdr note;

	if (!*past->build_id)
		return !*past->release ||
		       (uname(&running) == 0 && strcmp(running.release, past->release) == 0);
	for (ssize_t at = 0; at + (ssize_t)sizeof(note) <= size;) {
		memcpy(&note, notes + at, sizeof(note));

		ssize_t name = at + (ssize_t)sizeof(note), body = name + roundup(note.n_namesz, 4);
		at = body + roundup(note.n_descsz, 4);
		if (at <= size && note.n_type == NT_GNU_BUILD_ID &&
		    strcmp(notes + name, "GNU") == 0)
			build_id_format(id, notes + body, note.n_descsz);
	}
	return build_id_is(past->build_id, id);
}

/* Each boot moves the core as a whole, and loads the modules anywhere. */
static bool recall_from(struct kernel *kernel, const char *path)
{
	const struct past_kernel *past = kernel->past;
	struct bearings bearings = { .past = past };
	size_t kept = 0;

	kernel->list.count = 0;
	read_symbols(kernel, path, &bearings);

	uint64_t shift = past->landmark_address - bearings.landmark_address;
	bool fits =
		bearings.landmark_address && (*past->build_id || (!shift && bearings.ends_alike));

	array_each(symbol, &kernel->list) {
		symbol->address += shift;
		if (fits && (!shift || strcmp(symbol->module, CORE) == 0))
			kernel->list.items[kept++] = *symbol;
	}
	kernel->list.count = kept;
	return kept;
}

static bool recall_cached(struct kernel *kernel)
{
	char *path = perf_cache_path(kernel->past->build_id, "kallsyms");
	bool found = *kernel->past->build_id && recall_from(kernel, path);

	free(path);
	return found;
}

static bool recall_running(struct kernel *kernel)
{
	kernel->may_be_running = false;
	return is_running(kernel->past) && recall_from(kernel, RUNNING_SYMBOLS);
}

bool kernel_recall(struct kernel *kernel, const struct past_kernel *past)
{
	kernel->tried = true;
	kernel->past = past;
	if (!past->landmark_address)
		return false;
	kernel->may_be_running = true;
	return recall_cached(kernel) || recall_running(kernel);
}

static const char *past_module_at(struct kernel *kernel, uint64_t address)
{
	const struct range *range = ranges_at(&kernel->modules.ranges, address);

	return range ? ((struct label *)range->owner)->name : CORE;
}

static const struct kernel_symbol *symbol_at(struct kernel *kernel, uint64_t address)
{
	if (!kernel->tried)
		read_symbols(kernel, RUNNING_SYMBOLS, NULL);
	/* The cache is from the first time that perf met the kernel, and its modules may differ. */
	if (kernel->may_be_running && ranges_at(&kernel->modules.ranges, address) &&
	    !recall_running(kernel))
		recall_cached(kernel);

	const struct kernel_symbol *symbol = array_floor(&kernel->list, address);
	if (!symbol || !symbol->name || address - symbol->address >= MAX_FUNCTION_BYTES)
		return NULL;
	if (kernel->past && strcmp(symbol->module, past_module_at(kernel, address)) != 0)
		return NULL;
	return symbol;
}

struct code_key kernel_key(struct kernel *kernel, uint64_t address)
{
	const struct range *range = ranges_at(&kernel->announced.ranges, address);

	return (struct code_key){ range ? ((struct label *)range->owner)->id : kernel->id,
				  address };
}

void kernel_describe(struct kernel *kernel, uint64_t address, struct description *out)
{
	const struct range *range = ranges_at(&kernel->announced.ranges, address);

	if (range) {
		const char *name = ((struct label *)range->owner)->name;

		description_start(out, strncmp(name, "bpf_", strlen("bpf_")) == 0 ? "[bpf]" : CORE,
				  address - range->origin, name);
		return;
	}

	const struct kernel_symbol *symbol = symbol_at(kernel, address);
	if (symbol) {
		description_start(out, symbol->module, address - symbol->address,
				  demangle(kernel->symbols->names, symbol->name));
		return;
	}

	const char *module = past_module_at(kernel, address);
	description_start(out, module, 0, module);
	out->nameless = true;
}

int kernel_check(const struct kernel *kernel, struct error *err)
{
	long restriction = 0;

	if (!kernel->tried || kernel->list.count > 0)
		return 0;
	file_read_number(&restriction, "/proc/sys/kernel/kptr_restrict");
	error_set(err, EPERM, "/proc/kallsyms gives no addresses (kernel.kptr_restrict is %ld)",
		  restriction);
	if (restriction > 1)
		error_remedy(err, "run 'sysctl kernel.kptr_restrict=1' and record as root");
	else
		error_remedy(err, "record as root, or with CAP_SYSLOG");
	privilege_advise(err, CAP_SYSLOG);
	return -EPERM;
}
