#include "stacks/stacks.h"

#include <linux/perf_event.h>

#include "base/clock.h"

/* Each is a few tens of megabytes at most. */
#define MAX_STACKS 200000
#define MAX_ADDRESSES 50000
/* Rare paths keep coming, so without this a long run would creep up to those limits. */
#define LIFE_NS (30 * NS_PER_S)
#define RECENT_BITS 13
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* Outermost first: a function, then what was inlined into it. */
struct code {
	size_t count;
	const struct frame *frames[];
};

/* Most calls of a sample were in one just before, and this spares them two tables. */
struct recent_call {
	struct code_key key;
	const struct stack *caller, *stack;
};

static void start_epoch(struct stacks *stacks)
{
	free(stacks->recent);
	stacks->recent = alloc_zeroed(1 << RECENT_BITS, sizeof(*stacks->recent));
	stacks->truncated =
		stack_pool_frame(&stacks->pool, &(struct frame){ .function = FRAME_TRUNCATED });
	stacks->epoch++;
}

void stacks_init(struct stacks *stacks, struct symbols *symbols)
{
	*stacks = (struct stacks){ .kernel = kernel_new(symbols), .emptied_ns = clock_now_ns() };
	start_epoch(stacks);
}

static void forget_frames(struct stacks *stacks)
{
	table_free(&stacks->code);
	stack_pool_free(&stacks->pool);
	stacks->emptied_ns = clock_now_ns();
}

void stacks_free(struct stacks *stacks)
{
	forget_frames(stacks);
	free(stacks->recent);
	kernel_free(stacks->kernel);
}

void stacks_trim(struct stacks *stacks)
{
	if (table_count(&stacks->code) > MAX_ADDRESSES ||
	    clock_now_ns() - stacks->emptied_ns > LIFE_NS)
		forget_frames(stacks);
	else if (table_count(&stacks->pool.stacks) > MAX_STACKS)
		stack_pool_forget_stacks(&stacks->pool);
	else
		return;
	start_epoch(stacks);
}

static const struct code *remember(struct stacks *stacks, struct code_key key,
				   const struct description *description, uint64_t flags)
{
	struct code *code = table_get(&stacks->code, &key, sizeof(key),
				      sizeof(*code) + description->count * sizeof(struct frame *));
	uint64_t outermost_flags = description->nameless ? FRAME_NAMELESS : 0;

	code->count = description->count;
	for (size_t i = 0; i < code->count; i++) {
		const struct source_frame *source = &description->frames[code->count - 1 - i];
		struct frame frame = {
			.function = source->function,
			.module = description->module,
			.build_id = description->build_id,
			.file = source->file,
			.offset = description->offset,
			.bias = description->bias,
			.line = source->line,
			.flags = flags | (i == 0 ? outermost_flags : FRAME_INLINED),
		};

		code->frames[i] = stack_pool_frame(&stacks->pool, &frame);
	}
	return code;
}

static const struct code *user_code(struct stacks *stacks, struct space *space, uint64_t address,
				    struct code_key key)
{
	const struct code *code = table_find(&stacks->code, &key, sizeof(key));
	struct description description;

	if (code)
		return code;
	space_describe(space, address, &description);
	return remember(stacks, key, &description, 0);
}

static const struct code *kernel_code(struct stacks *stacks, uint64_t address)
{
	struct code_key key = kernel_key(stacks->kernel, address);
	const struct code *code = table_find(&stacks->code, &key, sizeof(key));
	struct description description;

	if (code)
		return code;
	kernel_describe(stacks->kernel, address, &description);
	return remember(stacks, key, &description, FRAME_KERNEL);
}

static const struct stack *call(struct stacks *stacks, const struct stack *stack,
				const struct code *code)
{
	for (size_t i = 0; i < code->count; i++)
		stack = stack_pool_call(&stacks->pool, stack, code->frames[i]);
	return stack;
}

static const struct stack *user_call(struct stacks *stacks, const struct stack *caller,
				     struct space *space, uint64_t address)
{
	struct code_key key = space_key(space, address);
	uint64_t hash = ((caller ? caller->id : 0) ^ key.offset) * GOLDEN_RATIO;
	struct recent_call *recent = &stacks->recent[hash >> (64 - RECENT_BITS)];

	if (recent->caller != caller || recent->key.owner != key.owner ||
	    recent->key.offset != key.offset)
		*recent = (struct recent_call){
			key, caller, call(stacks, caller, user_code(stacks, space, address, key))
		};
	return recent->stack;
}

const struct stack *stacks_user(struct stacks *stacks, const struct user_calls *calls)
{
	const struct stack *stack = NULL;

	if (calls->unwound.end != UNWIND_COMPLETE)
		stack = stack_pool_call(&stacks->pool, NULL, stacks->truncated);
	for (size_t i = calls->unwound.count; i-- > 0;)
		stack = user_call(stacks, stack, calls->space, calls->addresses[i]);
	return stack;
}

const struct stack *stacks_user_leaf(struct stacks *stacks, struct space *space, uint64_t address)
{
	return user_call(stacks, NULL, space, address);
}

static bool is_marker(uint64_t entry)
{
	return entry >= (uint64_t)PERF_CONTEXT_MAX;
}

const struct stack *stacks_kernel(struct stacks *stacks, const struct stack *stack,
				  const uint64_t *callchain, size_t length)
{
	for (size_t i = length; i-- > 0;) {
		if (is_marker(callchain[i]) || callchain[i] == 0)
			continue;

		/* A return address may already belong to the next function. */
		bool is_return = i > 0 && !is_marker(callchain[i - 1]);

		stack = call(stacks, stack, kernel_code(stacks, callchain[i] - is_return));
	}
	return stack;
}

const struct stack *stacks_kernel_function(struct stacks *stacks, const struct stack *stack,
					   const char *name)
{
	struct frame frame = { .function = name, .module = "[kernel]", .flags = FRAME_KERNEL };

	return stack_pool_call(&stacks->pool, stack, stack_pool_frame(&stacks->pool, &frame));
}
