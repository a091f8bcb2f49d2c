#include "import/perf_data/unwinding.h"

#include <sys/param.h>

#define BRANCH_WORDS 3
#define USUAL_MOST_FRAMES 127
/* The calls in user code follow in a record of their own. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

#if defined(__x86_64__)
#define OWN_ARCHITECTURE "x86_64"
#else
#define OWN_ARCHITECTURE "aarch64"
#endif

/* An unfinished file does not say. */
static bool is_native(const struct perf_file *file)
{
	return strcmp(file->machine.architecture ?: OWN_ARCHITECTURE, OWN_ARCHITECTURE) == 0;
}

/* Code without frame pointers leaves anything in that register, so a chain may end in rubbish. */
static bool add_user_call(struct user_calls *calls, uint64_t address)
{
	size_t *count = &calls->unwound.count;

	if (*count && !space_has_code(calls->space, address))
		return false;
	if (*count == LENGTH(calls->addresses)) {
		calls->unwound.end = UNWIND_TOO_DEEP;
		return false;
	}
	calls->addresses[(*count)++] = address;
	return true;
}

static void split_callchain(struct unwinding *unwinding, const struct perf_sample *sample)
{
	struct user_calls *user = &unwinding->user;
	uint64_t context =
		sample->mode == PERF_RECORD_MISC_USER ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL;
	size_t frames = 0;

	for (struct bytes chain = sample->callchain; chain.left;) {
		uint64_t entry = bytes_u64(&chain);

		if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
			context = entry;
			if (context == CONTEXT_USER_DEFERRED) {
				unwinding->met_deferred_stack = true;
				user->unwound.end = UNWIND_FAILED;
			}
			continue;
		}
		frames++;
		/* A return address may already belong to the next function. */
		if (context == (uint64_t)PERF_CONTEXT_USER &&
		    !add_user_call(user, entry - (user->unwound.count > 0)))
			return;
		if (context == (uint64_t)PERF_CONTEXT_KERNEL &&
		    unwinding->kernel_count < LENGTH(unwinding->kernel))
			unwinding->kernel[unwinding->kernel_count++] = entry;
	}
	if (frames >= (sample->event->attr.sample_max_stack ?: USUAL_MOST_FRAMES))
		user->unwound.end = UNWIND_TOO_DEEP;
}

/* With --call-graph lbr, the branches are the calls that have not returned. */
static void follow_branches(struct user_calls *calls, const struct perf_sample *sample)
{
	size_t words = sample->branches.left / sizeof(uint64_t);

	calls->unwound.count = 0;
	add_user_call(calls, bytes_u64_at(sample->branches, 1));
	for (size_t i = 0; i < words; i += BRANCH_WORDS)
		if (!add_user_call(calls, bytes_u64_at(sample->branches, i)))
			return;
}

/* perf takes more registers than are of use here, or with --user-regs, fewer. */
static struct registers registers_of(const struct perf_sample *sample)
{
	uint64_t mask = sample->event->attr.sample_regs_user;
	uint64_t values[REGISTER_COUNT] = { 0 }, are_known[REGISTER_COUNT] = { 0 };
	struct registers registers = { 0 }, known = { 0 };
	struct bytes given = sample->registers;
	size_t count = 0;

	for (uint64_t bit = 1; count < REGISTER_COUNT; bit <<= 1) {
		values[count] = mask & bit ? bytes_u64(&given) : 0;
		are_known[count] = mask & bit;
		count += (REGISTERS_PERF_MASK & bit) != 0;
	}
	registers_from_perf(&registers, values);
	registers_from_perf(&known, are_known);
	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		if (!known.values[i])
			registers.known &= ~(UINT64_C(1) << i);
	return registers;
}

static void unwind_copy(struct unwinding *unwinding, const struct perf_sample *sample)
{
	struct user_calls *calls = &unwinding->user;
	struct registers registers = registers_of(sample);
	struct stack_copy copy = { registers.values[REGISTER_SP], sample->stack.at,
				   sample->stack.left };

	if (sample->abi != PERF_SAMPLE_REGS_ABI_64 || !is_native(unwinding->world->file) ||
	    !registers_know(&registers, REGISTER_SP) || !registers_know(&registers, REGISTER_PC)) {
		unwinding->met_foreign_stack = true;
		calls->unwound.end = UNWIND_FAILED;
		return;
	}
	/* Until exec returns, the registers are those of a program that is no more. */
	if (sample->mode == PERF_RECORD_MISC_USER ||
	    space_has_code(calls->space, registers.values[REGISTER_PC]))
		calls->unwound = unwind(calls->space, &registers, &copy, calls->addresses,
					LENGTH(calls->addresses));
}

static const struct stack *stack_elsewhere(struct stacks *stacks, unsigned mode)
{
	const char *name = mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN ? "[unknown]"
			   : mode == PERF_RECORD_MISC_HYPERVISOR    ? "[hypervisor]"
								    : "[guest]";
	struct frame frame = { name, name, .flags = FRAME_NAMELESS };

	return stack_pool_call(&stacks->pool, NULL, stack_pool_frame(&stacks->pool, &frame));
}

/* A precise event's address is earlier than the registers', from which the stack starts. */
static void set_leaf(struct unwinding *unwinding, const struct perf_sample *sample)
{
	struct user_calls *user = &unwinding->user;

	if (sample->mode == PERF_RECORD_MISC_KERNEL) {
		unwinding->kernel[0] = sample->ip;
		unwinding->kernel_count = MAX(unwinding->kernel_count, 1);
		return;
	}
	unwinding->kernel_count = 0;
	user->addresses[0] = sample->ip;
	user->unwound.count = MAX(user->unwound.count, 1);
	if (unwinding->writer && is_native(unwinding->world->file))
		hot_code_hit(&unwinding->hot_code, user->space, sample->ip, unwinding->writer);
}

const struct stack *unwinding_stack(struct unwinding *unwinding, const struct perf_sample *sample,
				    bool *truncated)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	struct stacks *stacks = &unwinding->world->stacks;
	struct user_calls *user = &unwinding->user;

	*truncated = false;
	if (sample->mode != PERF_RECORD_MISC_USER && sample->mode != PERF_RECORD_MISC_KERNEL)
		return stack_elsewhere(stacks, sample->mode);
	user->space = world_space(unwinding->world, sample->pid);
	user->unwound = (struct unwind_result){ .end = UNWIND_COMPLETE };
	unwinding->kernel_count = 0;
	split_callchain(unwinding, sample);
	if (sample->abi && attr->sample_type & PERF_SAMPLE_STACK_USER)
		unwind_copy(unwinding, sample);
	else if (sample->branches.left && attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		follow_branches(user, sample);
	if (sample->ip)
		set_leaf(unwinding, sample);
	if (unwinding->kernel_count)
		world_recall_kernel(unwinding->world);
	*truncated = user->unwound.end != UNWIND_COMPLETE;
	return stacks_kernel(stacks, stacks_user(stacks, user), unwinding->kernel,
			     unwinding->kernel_count)
		       ?: stack_elsewhere(stacks, PERF_RECORD_MISC_CPUMODE_UNKNOWN);
}
