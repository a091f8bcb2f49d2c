#include "probe/patch/plan.h"
#include "probe/patch/relocate.h"

#define SHORT_JUMP_MAX 127
#define FUNCTION_ALIGNMENT 16

static const char too_short[] = "it is too short to hold a jump";

/* The instructions past a return or a jump are not moved, and so must be padding. */
static const char *move_instructions(struct plan *plan, const instruction_list *code, size_t first,
				     uint64_t end)
{
	bool is_live = true;

	plan->count = 0;
	for (const struct instruction *next = code->items + first;; next++) {
		if (next == code->items + code->count || (!is_live && !next->is_padding))
			return too_short;
		if (is_live && !can_move(next))
			return "it starts with an instruction that cannot be moved";
		if (next->flow == FLOW_CALL && instruction_end(next) < end)
			return "it starts with a call that would return into the hook's jump";
		if (is_live)
			plan->moved[plan->count++] = *next;
		if (instruction_end(next) >= end)
			return NULL;
		is_live &= instruction_falls_through(next);
	}
}

static const char *make_room(struct planner *planner, struct plan *plan,
			     const instruction_list *code, size_t bytes)
{
	size_t first = code->items[0].is_landing && code->count > 1;
	uint64_t start = code->items[first].address;
	const char *objection = move_instructions(plan, code, first, start + bytes);

	if (objection)
		return objection;
	if (!is_on_one_page(start, bytes))
		return "its first instructions straddle two pages";
	if (planner_is_entered(planner, start + 1, start + bytes))
		return "other code jumps into its first instructions";
	return NULL;
}

static uint64_t find_stepping_stone(struct planner *planner, const struct plan *plan,
				    const instruction_list *code)
{
	uint64_t from = plan_start(plan) + SHORT_JUMP_BYTES;

	array_each(instruction, code) {
		struct bound padding = dead_padding_at(code, instruction);
		uint64_t end = padding.start + JUMP_BYTES;

		if (padding.start >= from && padding.start - from <= SHORT_JUMP_MAX &&
		    end <= padding.end && !planner_is_entered(planner, padding.start, end))
			return padding.start;
	}
	return 0;
}

const char *plan_function(struct planner *planner, uint64_t function, struct plan *plan)
{
	const struct body *body = &planner->body;
	instruction_list code = { 0 };

	if (!planner_read(planner, function))
		return "no symbol or unwind entry says that a function starts there, and its size";
	*plan = (struct plan){ .module = body->module, .needs = vet_body(body) };
	if (plan->needs.objection)
		return plan->needs.objection;

	/* With the padding that follows it. */
	uint64_t end = (body->own.end + FUNCTION_ALIGNMENT - 1) & -(uint64_t)FUNCTION_ALIGNMENT;
	decode_range(&code, body->module, (struct bound){ function, end });
	size_t kept = body->own_count;
	while (kept < code.count && code.items[kept].is_padding)
		kept++;
	code.count = kept;

	const char *objection = make_room(planner, plan, &code, JUMP_BYTES);
	if (objection && !make_room(planner, plan, &code, SHORT_JUMP_BYTES))
		plan->stepping_stone = find_stepping_stone(planner, plan, &code);
	array_free(&code);
	return plan->stepping_stone ? NULL : objection;
}
