#include "collect/sampler/waits.h"

static const struct stack *add_kernel_calls(struct stacks *stacks, const struct stack *stack,
					    const char *calls)
{
	char names[SLEEPER_KERNEL_CALLS_BYTES];

	memcpy(names, calls, sizeof(names));
	for (char *space; (space = strrchr(names, ' ')); *space = '\0')
		stack = stacks_kernel_function(stacks, stack, space + 1);
	return stack;
}

static struct nap unwind_sighting(struct waits *waits, struct process *process,
				  const struct sighting *seen)
{
	struct stack_copy copy = { seen->registers.values[REGISTER_SP], seen->stack,
				   seen->header.size - sizeof(*seen) };

	tasks_unwind(waits->tasks, process, &seen->registers, &copy, &waits->calls);

	const struct stack *user = stacks_user(waits->stacks, &waits->calls);

	return (struct nap){
		.stack = add_kernel_calls(waits->stacks, user, seen->kernel_calls),
		.flags = waits->calls.unwound.end == UNWIND_COMPLETE ? 0 : SAMPLE_TRUNCATED,
		.epoch = waits->stacks->epoch,
	};
}

static void put_wait(struct waits *waits, const struct sighting *seen)
{
	struct thread *thread = tasks_thread(waits->tasks, seen->pid, seen->tid);

	thread->sighted_ns = seen->time_ns;
	if (seen->header.size >= sizeof(*seen))
		thread->nap = unwind_sighting(waits, thread->process, seen);
	if (thread->nap.epoch != waits->stacks->epoch) {
		thread->unplaced_wait_ns += seen->span_ns;
		lookout_forget(waits->lookout);
		return;
	}

	struct record record = {
		.type = RECORD_WAIT,
		.time_ns = seen->time_ns,
		.span_ns = seen->span_ns + thread->unplaced_wait_ns,
		.wait = { seen->tid, thread->nap.flags, thread->nap.stack },
	};

	thread->unplaced_wait_ns = 0;
	tasks_announce(waits->tasks, thread);
	writer_put(waits->tasks->collection->writer, &record);
}

void waits_record(struct waits *waits, uint64_t until_ns)
{
	if (!waits->lookout)
		return;
	for (;; waits->held = NULL) {
		if (!waits->held)
			waits->held = lookout_next(waits->lookout);
		if (!waits->held || waits->held->time_ns > until_ns)
			return;
		put_wait(waits, waits->held);
	}
}
