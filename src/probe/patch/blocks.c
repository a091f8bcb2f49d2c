#include "probe/patch/blocks.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "probe/borrow.h"

#define BLOCK_SLOTS                                                                  \
	(HOOK_BLOCK_BYTES / sizeof(struct slot) - 1) /* the header takes one's place \
						      */

_Static_assert(sizeof(struct slot) == HOOK_SLOT_BYTES &&
		       offsetof(struct slot, onward) == HOOK_THUNK_BYTES,
	       "the unwinder knows the layout");

/* Half of what a jump can reach, which leaves the rest for what the moved code refers to. */
#define REACH_BYTES (UINT64_C(1) << 30)
#define LOWEST_ADDRESS (UINT64_C(1) << 20)
#define MAP_ATTEMPTS 3

struct block_header {
	uint64_t magic;
	uint64_t used; /* counted once they are written */
};

typedef int slot_visitor(uint64_t address, const struct patch *patch, void *context);

static uint64_t slot_address(uint64_t block, uint64_t index)
{
	return block + (index + 1) * sizeof(struct slot);
}

/* The list is the target's to scribble on, and a forked child's names blocks that it lacks. */
static bool read_block(const struct blocks *blocks, size_t index, struct block *block)
{
	struct block_header header;

	block->address = __atomic_load_n(&blocks->shared->blocks[index], __ATOMIC_RELAXED);
	if (!block->address ||
	    memory_read(blocks->memory, block->address, &header, sizeof(header)) < 0 ||
	    header.magic != HOOK_BLOCK_MAGIC)
		return false;
	block->used = MIN(header.used, BLOCK_SLOTS);
	return true;
}

/* Stops at the first result that is not 0, and returns it. */
static int each_slot(const struct blocks *blocks, slot_visitor *visit, void *context)
{
	struct block block;
	struct patch patch;
	int result = 0;

	for (size_t i = 0; i < HOOK_BLOCKS_MAX; i++) {
		if (!read_block(blocks, i, &block))
			continue;
		for (uint64_t index = 0; index < block.used && result == 0; index++) {
			uint64_t address = slot_address(block.address, index);

			if (memory_read(blocks->memory, address + offsetof(struct slot, patch),
					&patch, sizeof(patch)) == 0)
				result = visit(address, &patch, context);
		}
	}
	return result;
}

static int remember(uint64_t address, const struct patch *patch, void *slots)
{
	*(uint64_t *)table_get(slots, &patch->address, sizeof(patch->address), sizeof(address)) =
		address;
	return 0;
}

void blocks_open(struct blocks *blocks, const struct memory *memory, struct hook_shared *shared)
{
	struct block block;

	*blocks = (struct blocks){ .memory = memory, .shared = shared };
	for (size_t i = 0; i < HOOK_BLOCKS_MAX; i++) {
		if (read_block(blocks, i, &block))
			*array_push(&blocks->list) = block;
	}
	each_slot(blocks, remember, &blocks->slots);
}

void blocks_close(struct blocks *blocks)
{
	array_free(&blocks->list);
	table_free(&blocks->slots);
}

uint64_t blocks_find_slot(const struct blocks *blocks, uint64_t patched)
{
	const uint64_t *address = table_find(&blocks->slots, &patched, sizeof(patched));

	return address ? *address : 0;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/* Just under a mapping, since the heap grows up; but never under the stack, which grows down. */
static uint64_t find_gap(const struct maps *maps, uint64_t code)
{
	uint64_t floor = LOWEST_ADDRESS;
	uint64_t best = 0;

	array_each(mapping, &maps->list) {
		uint64_t start = mapping->start - HOOK_BLOCK_BYTES;

		if (mapping->start >= floor + HOOK_BLOCK_BYTES &&
		    strcmp(mapping->path, "[stack]") != 0 && strcmp(mapping->path, "[heap]") != 0 &&
		    distance(start, code) < REACH_BYTES &&
		    (!best || distance(start, code) < distance(best, code)))
			best = start;
		floor = MAX(floor, mapping->end);
	}
	return best;
}

/* The address is listed first, so that the block is found however soon we are killed. */
static int map_near(struct blocks *blocks, uint64_t code, uint64_t *listed, struct error *err)
{
	const struct block_header header = { .magic = HOOK_BLOCK_MAGIC };
	struct maps maps = { 0 };
	int result = maps_read(&maps, blocks->memory->pid, err);
	uint64_t address = find_gap(&maps, code);

	maps_free(&maps);
	if (result < 0)
		return result;
	if (!address)
		return error_set(err, ENOMEM, "no memory is free within 1 GiB of 0x%" PRIx64, code);

	struct call call = CALL(mmap, address, HOOK_BLOCK_BYTES, PROT_READ | PROT_EXEC,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	*listed = address;
	result = borrow_for_call(blocks->memory, &call, err);
	if (result == 0)
		result = memory_write_code(blocks->memory, address, &header, sizeof(header), err);
	if (result == 0)
		*array_push(&blocks->list) = (struct block){ .address = address };
	return result;
}

static int add_block(struct blocks *blocks, uint64_t code, struct error *err)
{
	struct block block;
	size_t index = 0;
	int result = -EEXIST;

	while (index < HOOK_BLOCKS_MAX && read_block(blocks, index, &block))
		index++;
	if (index == HOOK_BLOCKS_MAX)
		return error_set(err, ENOSPC, "process %d has no room for more hooks",
				 blocks->memory->pid);
	/* The program may take the gap first. */
	for (int i = 0; i < MAP_ATTEMPTS && result == -EEXIST; i++)
		result = map_near(blocks, code, &blocks->shared->blocks[index], err);
	return result == -EEXIST ? -EAGAIN : result;
}

int blocks_next_slot(struct blocks *blocks, uint64_t code, uint64_t *address, struct error *err)
{
	for (size_t i = 0;; i++) {
		int result = i == blocks->list.count ? add_block(blocks, code, err) : 0;

		if (result < 0)
			return result;
		const struct block *block = &blocks->list.items[i];
		if (block->used < BLOCK_SLOTS && distance(block->address, code) < REACH_BYTES) {
			*address = slot_address(block->address, block->used);
			return 0;
		}
	}
}

int blocks_add_slot(struct blocks *blocks, uint64_t address, const struct slot *slot,
		    struct error *err)
{
	struct block *block = blocks->list.items;

	while (address - block->address >= HOOK_BLOCK_BYTES)
		block++;
	int result = memory_write_code(blocks->memory, address, slot, sizeof(*slot), err);
	if (result < 0)
		return result;
	block->used++;
	remember(address, &slot->patch, &blocks->slots);
	return memory_write_code(blocks->memory,
				 block->address + offsetof(struct block_header, used), &block->used,
				 sizeof(block->used), err);
}

bool patch_is_applied(const struct memory *memory, const struct patch *patch)
{
	return patch->length && patch->length <= PATCH_MAX_BYTES &&
	       memory_holds(memory, patch->address, patch->replacement, patch->length);
}

/* What is no longer there went with its library. */
static int patch_undo(const struct memory *memory, const struct patch *patch, struct error *err)
{
	if (!patch_is_applied(memory, patch))
		return 0;
	return memory_write_code(memory, patch->address, patch->original, patch->length, err);
}

struct undoing {
	const struct memory *memory;
	struct error *err; /* NULL to look only */
};

static int undo_one(uint64_t address __attribute__((unused)), const struct patch *patch,
		    void *context)
{
	const struct undoing *undoing = context;

	return undoing->err ? patch_undo(undoing->memory, patch, undoing->err)
			    : patch_is_applied(undoing->memory, patch);
}

bool blocks_have_applied(const struct blocks *blocks)
{
	return each_slot(blocks, undo_one, &(struct undoing){ blocks->memory, NULL });
}

int blocks_undo_all(const struct blocks *blocks, struct error *err)
{
	return each_slot(blocks, undo_one, &(struct undoing){ blocks->memory, err });
}
