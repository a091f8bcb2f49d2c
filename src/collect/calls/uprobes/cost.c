#include "collect/calls/uprobes/cost.h"

#include <unistd.h>

#include "base/clock.h"
#include "probe/calls/probe.h"
#include "probe/rehearsal.h"

#define CALLS_PER_ROUND 30
#define RING_BYTES ((size_t)128 * 1024)

typedef void trial_function(void);
__attribute__((visibility("hidden"))) trial_function uprobe_trial_emulated, uprobe_trial_stepped;

#ifdef __x86_64__

#define RETURN_AT 0 /* unused: every call's end is caught by a return probe */

__asm__(".pushsection .text\n"
	"uprobe_trial_emulated: push %rbx\n pop %rbx\n ret\n"
	"uprobe_trial_stepped: mov %rdi, %rax\n ret\n"
	".popsection");

/* A push of a register, a nop, a call or a jump. */
static bool is_emulated(uint32_t first_bytes)
{
	uint8_t opcode = (uint8_t)first_bytes;

	return (opcode & 0xf8) == 0x50 || (first_bytes & 0xf8ff) == 0x5041 || opcode == 0x90 ||
	       opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb;
}

#else

#define RETURN_AT 8

/* The second starts as most functions do, because newer kernels treat some such stores apart. */
__asm__(".pushsection .text\n .balign 4\n"
	"uprobe_trial_emulated: adr x9, .\n nop\n ret\n"
	"uprobe_trial_stepped: stp x29, x30, [sp, -16]!\n add sp, sp, 16\n ret\n"
	".popsection");

/* A branch, an adr or an adrp. */
static bool is_emulated(uint32_t first_bytes)
{
	int64_t distance;

	return arm64_flow(first_bytes, &distance) != ARM64_GOES_ON ||
	       (first_bytes & 0x1f000000) == 0x10000000;
}

#endif

static int64_t time_round(void *function)
{
	uint64_t start_ns = clock_now_ns();

	for (int i = 0; i < CALLS_PER_ROUND; i++)
		((trial_function *)function)();
	return (int64_t)(clock_now_ns() - start_ns);
}

static uint64_t offset_in_file(trial_function *function)
{
	uint64_t address = (uintptr_t)function, offset = 0;
	struct maps maps = { 0 };
	struct error ignored;

	maps_read(&maps, getpid(), &ignored);

	const struct mapping *code = maps_at(&maps, address);

	if (code)
		offset = address - code->start + code->offset;
	maps_free(&maps);
	return offset;
}

static struct uprobe_cost measure(trial_function *function, bool probes_return_instruction,
				  struct closer *closer)
{
	uint64_t offset = offset_in_file(function);
	char *path = maps_own_program();
	struct uprobe_plan plan = {
		.function = 1,
		.path = path,
		.offset = offset,
		.exits = { { offset + RETURN_AT }, probes_return_instruction },
	};
	struct call_board *board = pairing_new_board();
	struct probed_thread self = { .tid = gettid(),
				      .ring_bytes = RING_BYTES,
				      .pairing = { .board = board, .tid = gettid() } };
	uint64_t bare_ns = rehearsal_median(time_round, function), probed_ns = 0;
	struct uprobe_cost cost = { 0 };
	fd_list fds = { 0 };
	struct error ignored;

	board->rules[plan.function].margin_ticks = UINT64_MAX;
	if (offset && path && probed_thread_add(&self, &plan, &ignored) == 0)
		probed_ns = rehearsal_median(time_round, function);
	probed_thread_finish(&self, &fds);
	closer_start(closer, &fds);
	if (probed_ns > bare_ns)
		cost = (struct uprobe_cost){ (probed_ns - bare_ns) * PS_PER_NS / CALLS_PER_ROUND,
					     call_median_ticks(&board->tallies[0]) * PS_PER_NS };
	pairing_free_board(board);
	free(path);
	return cost;
}

struct uprobe_cost uprobe_cost(struct uprobe_costs *costs, uint32_t first_bytes,
			       const struct exits *exits, struct closer *closer)
{
	bool emulated = is_emulated(first_bytes), at_instruction = exits->count > 0;
	struct uprobe_cost *cost = &costs->by_kind[emulated][at_instruction];

	if (!cost->added_ps)
		*cost = measure(emulated ? uprobe_trial_emulated : uprobe_trial_stepped,
				at_instruction, closer);
	return *cost;
}
