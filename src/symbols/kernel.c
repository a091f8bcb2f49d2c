#include "symbols/kernel.h"

#include <errno.h>
#include <stdio.h>

#include "base/file.h"
#include "base/privilege.h"
#include "symbols/labels.h"
#include "symbols/shared.h"
#include "symbols/sorted.h"

/* kallsyms gives no sizes. Code further than this from a symbol was loaded after we read it. */
#define MAX_FUNCTION_BYTES (UINT64_C(256) << 10)
#define CORE "[kernel]"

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
	arena_free(&kernel->names);
	array_free(&kernel->list);
	free(kernel);
}

void kernel_announce(struct kernel *kernel, uint64_t address, uint64_t size, const char *name)
{
	labels_add(&kernel->announced, address, size, name, symbols_new_id(kernel->symbols));
}

/* "ffffffffc0a01000 t name\t[module]". Hidden addresses are zero. */
static void parse_line(struct kernel *kernel, char *line)
{
	uint64_t address = strtoull(line, &line, 16);

	if (!address || strnlen(line, 4) < 4 || !strchr("tTwW", line[1]))
		return;
	line += 3;

	const char *name = strsep(&line, "\t\n");
	const char *module = strsep(&line, "\n");
	if (strncmp(name, "__pfx_", strlen("__pfx_")) == 0) /* padding before each function */
		return;
	bool ends_code = strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0;
	*array_push(&kernel->list) = (struct kernel_symbol){
		.address = address,
		.name = ends_code ? NULL : arena_string(&kernel->names, name),
		.module = module && module[0] ? arena_string(&kernel->names, module) : CORE,
	};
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

static void read_symbols(struct kernel *kernel)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char *line = NULL;
	size_t capacity = 0;

	kernel->tried = true;
	if (!file)
		return;
	while (getline(&line, &capacity, file) > 0)
		parse_line(kernel, line);
	free(line);
	fclose(file);
	array_sort(&kernel->list, compare_symbols);
}

static const struct kernel_symbol *symbol_at(struct kernel *kernel, uint64_t address)
{
	if (!kernel->tried)
		read_symbols(kernel);

	const struct kernel_symbol *symbol = array_floor(&kernel->list, address);
	if (!symbol || !symbol->name || address - symbol->address >= MAX_FUNCTION_BYTES)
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
	description_start(out, CORE, 0, CORE);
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
