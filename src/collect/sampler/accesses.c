#include "collect/sampler/accesses.h"

#include <stdlib.h>

#include "symbols/variable.h"

/* Each takes a reading of the process's mappings and of a symbol table. */
#define MOST_NAMES 1024

static const char *name_at(struct variable_names *names, pid_t pid, uint64_t address)
{
	uint64_t key[] = { pid, address };
	const char **name = table_find(&names->by_address, key, sizeof(key));

	if (name || table_count(&names->by_address) == MOST_NAMES)
		return name ? *name : NULL;

	char *found = variable_name(pid, address);

	name = table_get(&names->by_address, key, sizeof(key), sizeof(*name));
	*name = arena_string(&names->text, found);
	free(found);
	return *name;
}

void access_describe(struct event_sample_record *out, const struct perf_leaf_sample *sample,
		     struct variable_names *names)
{
	union perf_mem_data_src source = { .val = sample->data_source };
	bool is_load = source.mem_op & PERF_MEM_OP_LOAD;

	if (!sample->start.address || !(is_load || source.mem_op & PERF_MEM_OP_STORE))
		return;
	out->access = is_load ? ACCESS_LOAD : ACCESS_STORE;
	out->address = sample->start.address;
	out->latency_cycles = sample->weight;
	if (is_load && source.mem_snoop & PERF_MEM_SNOOP_HITM) {
		out->access |= ACCESS_HITM;
		out->variable = name_at(names, (pid_t)sample->start.pid, out->address);
	}
}

void variable_names_free(struct variable_names *names)
{
	table_free(&names->by_address);
	arena_free(&names->text);
}
