#include "probe/patch/slot.h"

#define FIELD(address, name) ((address) + offsetof(struct slot, name))
#define IGNORED_PREFIX "\x2e"

/* r11 waits in the red zone, which is free at a call, where hook_entry.S wants it. */
#define SAVE_R11 "\x4c\x89\x5c\x24\xb8"
#define RESTORE_R11 "\x4c\x8b\x5c\x24\xb8"

/* They run before the hook, and must see rsp as it was before the call pushed anything. */
static void emit_preamble(struct emitter *thunk, const struct plan *plan)
{
	bool has_pushed = plan->count > 1 && plan_last(plan)->flow == FLOW_CALL;

	if (has_pushed)
		emit(thunk, "\x48\x8d\x64\x24\x08"); /* lea 8(%rsp), %rsp */
	for (size_t i = 0; i + 1 < plan->count; i++)
		emit_moved(thunk, &plan->moved[i]);
	if (has_pushed)
		emit(thunk, "\x48\x8d\x64\x24\xf8"); /* lea -8(%rsp), %rsp */
}

static void emit_bypass(struct emitter *thunk, uint64_t address, uint64_t callee)
{
	emit(thunk, "\x44\x8b\x1d"); /* mov number(%rip), %r11d */
	emit_distance(thunk, FIELD(address, site.number));
	emit(thunk, "\x4c\x03\x1d"); /* add bypass(%rip), %r11 */
	emit_distance(thunk, FIELD(address, bypass));
	emit(thunk, "\x41\x80\x3b\x00"); /* cmpb $0, (%r11) */
	emit(thunk, RESTORE_R11);
	emit(thunk, "\x0f\x85"); /* jne */
	emit_distance(thunk, callee);
}

static void emit_thunk(struct emitter *thunk, const struct plan *plan, uint64_t target)
{
	if (plan->is_callee)
		emit_preamble(thunk, plan);
	emit(thunk, SAVE_R11);
	if (plan->is_callee)
		emit_bypass(thunk, thunk->address, target);
	emit(thunk, "\x4c\x8d\x1d"); /* lea site(%rip), %r11 */
	emit_distance(thunk, FIELD(thunk->address, site));
	emit(thunk, "\x41\xff\x23"); /* jmp *(%r11) */
}

static void emit_function_start(struct emitter *onward, const struct plan *plan,
				uint64_t moved_to[PLAN_MAX_MOVED])
{
	const struct instruction *last = plan_last(plan);

	for (size_t i = 0; i < plan->count; i++) {
		moved_to[i] = emitter_here(onward);
		emit_moved(onward, &plan->moved[i]);
	}
	if (instruction_falls_through(last) && last->flow != FLOW_CALL)
		emit_jump(onward, instruction_end(last));
}

static void emit_function_patch(struct emitter *patch, const struct plan *plan, uint64_t thunk)
{
	uint8_t distance = plan->stepping_stone - patch->address - SHORT_JUMP_BYTES;

	if (plan->stepping_stone)
		emit_bytes(patch, (uint8_t[]){ 0xeb, distance }, SHORT_JUMP_BYTES);
	else
		emit_jump(patch, thunk);
}

/* As long as what it replaces, so that a call returns to the same place. */
static void emit_callee_patch(struct emitter *patch, const struct plan *plan, uint64_t thunk)
{
	const struct instruction *call = plan_last(plan);

	if (call->target && plan->count == 1) {
		emit_bytes(patch, call->bytes, call->length - sizeof(int32_t));
	} else {
		while (emitter_here(patch) + JUMP_BYTES < instruction_end(call))
			emit(patch, IGNORED_PREFIX);
		emit_bytes(patch, call->flow == FLOW_CALL ? "\xe8" : "\xe9", 1);
	}
	emit_distance(patch, thunk);
}

bool slot_build(struct slot *slot, uint64_t address, const struct plan *plan,
		const struct slot_context *context, uint64_t moved_to[PLAN_MAX_MOVED])
{
	struct emitter thunk = { .address = address };
	struct emitter onward = { .address = FIELD(address, onward) };
	struct emitter patch = { .address = plan_start(plan) };
	uint64_t target = onward.address;

	if (plan->is_callee) {
		target = plan_last(plan)->target ?: target;
		emit_as_jump(&onward, plan_last(plan));
		emit_callee_patch(&patch, plan, address);
	} else {
		emit_function_start(&onward, plan, moved_to);
		emit_function_patch(&patch, plan, address);
	}
	emit_thunk(&thunk, plan, target);
	if (thunk.has_failed || onward.has_failed || patch.has_failed ||
	    onward.length > sizeof(slot->onward) || patch.length > PATCH_MAX_BYTES)
		return false;

	*slot = (struct slot){
		.site = { .entry = context->hook_entry,
			  .target = target,
			  .host = context->host,
			  .stack_bytes = plan->needs.stack_bytes,
			  .is_guess = plan->needs.is_guess },
		.bypass = context->bypass,
		.patch = { .address = patch.address, .length = patch.length },
	};
	memcpy(slot->thunk, thunk.bytes, thunk.length);
	memcpy(slot->onward, onward.bytes, onward.length);
	memcpy(slot->patch.original, plan->moved[0].bytes, patch.length);
	memcpy(slot->patch.replacement, patch.bytes, patch.length);
	return true;
}
