#include "symbols/space.h"

#include <inttypes.h>
#include <stdio.h>

#include "symbols/hook_mark.h"
#include "symbols/labels.h"
#include "symbols/memory.h"
#include "symbols/perf_map.h"
#include "symbols/shared.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct space *space_new(struct symbols *symbols, pid_t pid)
{
	struct space *space = alloc_zeroed(1, sizeof(*space));

	space->symbols = symbols;
	space->pid = space->jit_pid = pid;
	return space;
}

static void use_binary(struct space *space, struct binary *binary)
{
	struct binary **used =
		table_get(&space->binaries, &binary->id, sizeof(binary->id), sizeof(void *));

	if (!*used)
		binary->users++;
	*used = binary;
}

struct space *space_fork(const struct space *parent, pid_t pid)
{
	struct space *child = space_new(parent->symbols, pid);

	if (parent->pid != parent->jit_pid)
		child->pid = 0;
	ranges_add_all(&child->code, &parent->code);
	table_each(binary_pointer, binary, &parent->binaries)
		use_binary(child, *binary);
	return child;
}

void space_exec(struct space *space)
{
	table_each(binary_pointer, binary, &space->binaries)
		binary_release(&space->symbols->binaries, *binary);
	table_free(&space->binaries);
	table_free(&space->blocks);
	ranges_free(&space->code);
	perf_map_free(space->perf_map);
	space->perf_map = NULL;
}

void space_free(struct space *space)
{
	if (!space)
		return;
	space_exec(space);
	free(space);
}

static struct perf_map *perf_map_of(struct space *space)
{
	if (!space->perf_map)
		space->perf_map = perf_map_new(space->symbols, space->jit_pid);
	return space->perf_map;
}

void space_map(struct space *space, const struct mapping *mapping)
{
	struct binaries *binaries = &space->symbols->binaries;

	if (!(mapping->protection & PROT_EXEC))
		return;

	struct binary *binary =
		binary_get(binaries, space->pid, mapping, symbols_new_id(space->symbols));
	ranges_add(&space->code, (struct range){ mapping->start, mapping->end,
						 mapping->start - mapping->offset, binary });
	if (binary)
		use_binary(space, binary);
	else
		perf_map_of(space);
	binary_release(binaries, binary);
}

int space_map_current(struct space *space, struct error *err)
{
	struct maps maps = { 0 };
	int result = maps_read(&maps, space->pid, err);

	array_each(mapping, &maps.list)
		space_map(space, mapping);
	maps_free(&maps);
	return result;
}

bool space_has_code(struct space *space, uint64_t address)
{
	return ranges_at(&space->code, address);
}

struct module *space_module(struct space *space, const struct range *range)
{
	struct binary *binary = range ? range->owner : NULL;

	if (!binary)
		return NULL;
	if (!binary->tried && binary->past)
		past_binary_read(&space->symbols->binaries, binary, range);
	else if (!binary->tried)
		binary_read(&space->symbols->binaries, binary, space->pid, range->start,
			    range->end);
	return binary->module;
}

static struct code_key key_in_binary(const struct range *range, uint64_t address)
{
	const struct binary *binary = range->owner;

	return (struct code_key){ binary->id, address - range->origin };
}

/* The address of the block of whystall's hooks that this is in, or 0. */
static uint64_t hook_block_at(struct space *space, const struct range *range, uint64_t address)
{
	if (!range || range->owner || !space->pid || (range->end - range->start) % HOOK_BLOCK_BYTES)
		return 0;

	uint64_t block = address - (address - range->start) % HOOK_BLOCK_BYTES;
	uint64_t *magic = table_find(&space->blocks, &block, sizeof(block));

	if (!magic) {
		magic = table_get(&space->blocks, &block, sizeof(block), sizeof(*magic));
		memory_read(space->pid, block, magic, sizeof(*magic));
	}
	return *magic == HOOK_BLOCK_MAGIC ? block : 0;
}

const struct rule *space_rule(struct space *space, const struct range *range, uint64_t address)
{
	struct module *module = space_module(space, range);
	uint64_t block = module ? 0 : hook_block_at(space, range, address);

	if (block && (address - block) % HOOK_SLOT_BYTES < HOOK_THUNK_BYTES)
		return &rule_leaf;
	if (!module)
		return &rule_frame_pointer;

	struct code_key key = key_in_binary(range, address);
	uint64_t hash = (key.owner << 32 ^ key.offset) * GOLDEN_RATIO;
	struct cached_rule *cached = &space->symbols->rules[hash >> (64 - RULE_CACHE_BITS)];
	if (cached->key.owner != key.owner || cached->key.offset != key.offset)
		*cached = (struct cached_rule){ key, module_rule(module, key.offset) };
	return cached->rule;
}

/* Some compilers put their code in a file that is no ELF, to map it twice. */
static const struct range *compiled_at(struct space *space, const struct range *range,
				       uint64_t address)
{
	return range && !space_module(space, range) ? perf_map_at(perf_map_of(space), address)
						    : NULL;
}

struct code_key space_key(struct space *space, uint64_t address)
{
	const struct range *range = ranges_at(&space->code, address);
	const struct range *compiled = compiled_at(space, range, address);

	if (compiled)
		return (struct code_key){ ((struct label *)compiled->owner)->id,
					  address - compiled->origin };
	if (range && range->owner)
		return key_in_binary(range, address);
	if (hook_block_at(space, range, address))
		return (struct code_key){ .owner = OWNER_HOOK };
	return (struct code_key){ .owner = range ? OWNER_ANONYMOUS : OWNER_UNMAPPED };
}

static void describe_binary(struct space *space, const struct binary *binary, uint64_t offset,
			    struct description *out)
{
	struct name *names = space->symbols->names;
	uint64_t group = offset;

	description_start(out, binary->path, offset, "");
	if (binary->module && module_describe(binary->module, offset, out, names, &group))
		return;

	size_t last = out->count - 1;
	snprintf(names[last].text, sizeof(names[last].text), "%s+0x%" PRIx64,
		 basename(binary->path), group);
	out->frames[last].function = names[last].text;
	out->nameless = true;
}

void space_describe(struct space *space, uint64_t address, struct description *out)
{
	const struct range *range = ranges_at(&space->code, address);
	const struct range *compiled = compiled_at(space, range, address);

	if (compiled) {
		description_start(out, "[jit]", address - compiled->origin,
				  ((struct label *)compiled->owner)->name);
	} else if (range && range->owner) {
		describe_binary(space, range->owner, address - range->origin, out);
	} else if (hook_block_at(space, range, address)) {
		description_start(out, "[whystall]", 0, "whystall_hook");
	} else {
		const char *name = range ? "[jit]" : "[unknown]";

		description_start(out, name, 0, name);
		out->nameless = true;
	}
}
