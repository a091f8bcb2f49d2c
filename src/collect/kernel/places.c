#include "collect/kernel/places.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "symbols/ranges.h"

/* Nothing reports an unmapping, so after this many mappings a process is read afresh. */
#define MOST_MAPPINGS 200000
#define MOST_NAMES 16384
#define MOST_FUNCTIONS 16384
#define FUNCTION_BYTES 256

struct process {
	pid_t pid;
	struct space *code;
	struct ranges mappings; /* each owned by its name */
	size_t mapping_count;
	bool is_gone;
};

static char *name_of(struct places *places, const char *path)
{
	if (!*path || strcmp(path, "//anon") == 0)
		path = "anonymous memory";
	if (table_count(&places->names) >= MOST_NAMES)
		return table_find(&places->names, path, strlen(path) + 1);

	size_t size = strlen(path) + 1;
	return memcpy(table_get(&places->names, path, size, size), path, size);
}

static void add_mapping(struct places *places, struct process *process,
			const struct mapping *mapping)
{
	space_map(process->code, mapping);
	ranges_add(&process->mappings, (struct range){ mapping->start, mapping->end, mapping->start,
						       name_of(places, mapping->path) });
	process->mapping_count++;
}

static struct process *process_of(struct places *places, pid_t pid)
{
	struct process *process =
		table_get(&places->processes, &pid, sizeof(pid), sizeof(*process));
	struct maps maps = { 0 };
	struct error ignored;

	if (process->code)
		return process;
	places->symbols = places->symbols ?: symbols_new();
	process->pid = pid;
	process->code = space_new(places->symbols, pid);
	if (maps_read(&maps, pid, &ignored) == 0)
		array_each(mapping, &maps.list)
			add_mapping(places, process, mapping);
	maps_free(&maps);
	return process;
}

void places_map(struct places *places, const struct perf_mmap2 *mmap)
{
	struct process *process = process_of(places, (pid_t)mmap->pid);
	struct mapping mapping = perf_mapping(mmap);

	add_mapping(places, process, &mapping);
	if (process->mapping_count > MOST_MAPPINGS)
		places_forget(places, process->pid);
}

void places_forget(struct places *places, pid_t pid)
{
	struct process *process = table_find(&places->processes, &pid, sizeof(pid));

	if (!process)
		return;
	space_free(process->code);
	ranges_free(&process->mappings);
	table_remove(&places->processes, process);
}

const char *places_mapping(struct places *places, pid_t pid, uint64_t address)
{
	const struct range *range = ranges_at(&process_of(places, pid)->mappings, address);

	return range ? range->owner : NULL;
}

const char *places_function(struct places *places, pid_t pid, uint64_t instruction)
{
	struct space *code = process_of(places, pid)->code;
	struct code_key key = space_key(code, instruction);
	struct description description;

	if (table_count(&places->functions) >= MOST_FUNCTIONS)
		table_free(&places->functions);

	char *name = table_get(&places->functions, &key, sizeof(key), FUNCTION_BYTES);
	if (!*name) {
		space_describe(code, instruction, &description);
		snprintf(name, FUNCTION_BYTES, "%s", description.frames[0].function);
	}
	return name;
}

void places_sweep(struct places *places)
{
	table_each(struct process, process, &places->processes) {
		if (process->is_gone)
			places_forget(places, process->pid);
		else
			process->is_gone = kill(process->pid, 0) < 0 && errno == ESRCH;
	}
}

void places_free(struct places *places)
{
	table_each(struct process, process, &places->processes)
		places_forget(places, process->pid);
	table_free(&places->names);
	table_free(&places->functions);
	symbols_free(places->symbols);
}
