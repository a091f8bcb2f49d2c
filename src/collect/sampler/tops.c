#include "collect/sampler/tops.h"

#include <sys/param.h>

#include "collect/perf/decode.h"

#define OWNER_SHIFT 52

/* Added to an address, it puts that far from the stack of any other thread with the same slot. */
static uint64_t owner_bits(uint32_t tid)
{
	return (uint64_t)(tid / TOPS + 1) << OWNER_SHIFT;
}

void tops_learn(struct tops *tops, pid_t tid, struct top *top, const struct stack_copy *stack,
		struct unwind_result unwound)
{
	uint64_t address = roundup(stack->address + unwound.used_bytes, sizeof(uint64_t));
	_Atomic uint64_t *mark = &tops->marks[tid % TOPS];

	if (unwound.end == UNWIND_OUT_OF_STACK && stack->address + stack->size == top->address)
		top->has_misled = true;
	else if (unwound.end != UNWIND_COMPLETE)
		return;
	if (top->has_misled || address != top->address) {
		*top = (struct top){ address, 1, top->has_misled };
		*mark = 0;
	} else if (++top->samples % TOP_SAMPLES_TO_TRUST == 0) {
		*mark = address + owner_bits(tid);
	}
}

size_t tops_sample_bytes(void *context, const struct perf_ring *ring, uint64_t position)
{
	struct perf_stack_layout layout = perf_stack_layout(ring, position, REGISTER_COUNT);
	struct tops *tops = context;

	if (!layout.filled_bytes)
		return layout.stack_offset;

	const uint32_t *ids =
		perf_ring_at(ring, position + offsetof(struct perf_sample_start, pid));
	/* Unlike most, this register has the same number in perf as in DWARF. */
	uint64_t stack_pointer = perf_ring_word(ring, position + layout.registers_offset +
							      REGISTER_SP * sizeof(uint64_t));
	uint64_t below_top = tops->marks[ids[1] % TOPS] - owner_bits(ids[1]) - stack_pointer;

	if (below_top == 0 || below_top % sizeof(uint64_t))
		return layout.stack_offset + layout.filled_bytes;
	return layout.stack_offset + MIN(below_top, layout.filled_bytes);
}
