#include "recording/stack.h"

#include <string.h>

#include "base/hash.h"

struct pooled_string {
	uint64_t hash;
	char text[];
};

/* Replaces *text with the pool's copy and returns its hash. */
static uint64_t keep_string(struct stack_pool *pool, const char **text)
{
	const char *source = *text ?: "";
	size_t size = strlen(source) + 1;
	uint64_t hash = hash_bytes(source, size);
	uint64_t key[] = { hash, size };
	struct pooled_string *kept =
		table_get(&pool->strings, key, sizeof(key), sizeof(*kept) + size);

	if (kept->hash != hash) {
		kept->hash = hash;
		memcpy(kept->text, source, size);
	}
	*text = kept->text;
	return hash;
}

const struct frame *stack_pool_frame(struct stack_pool *pool, const struct frame *frame)
{
	struct frame copy = *frame;
	uint64_t content[] = {
		keep_string(pool, &copy.function),
		keep_string(pool, &copy.module),
		keep_string(pool, &copy.build_id),
		keep_string(pool, &copy.file),
		copy.offset,
		copy.line,
		copy.flags,
	};

	copy.id = hash_bytes(content, sizeof(content));
	struct frame *kept = table_get(&pool->frames, &copy.id, sizeof(copy.id), sizeof(*kept));
	if (!kept->function)
		*kept = copy;
	return kept;
}

const struct stack *stack_pool_call(struct stack_pool *pool, const struct stack *caller,
				    const struct frame *frame)
{
	uint64_t content[] = { caller ? caller->id : 0, frame->id };
	struct stack *stack = table_get(&pool->stacks, content, sizeof(content), sizeof(*stack));

	if (!stack->frame)
		*stack = (struct stack){ caller, frame, hash_bytes(content, sizeof(content)) };
	return stack;
}

void stack_pool_forget_stacks(struct stack_pool *pool)
{
	table_free(&pool->stacks);
}

void stack_pool_free(struct stack_pool *pool)
{
	table_free(&pool->stacks);
	table_free(&pool->frames);
	table_free(&pool->strings);
}
