#include <limits.h>
#include <sys/param.h>

#include "probe/patch/plan.h"

#define SHORT_JUMP_REACH 130

void planner_free(struct planner *planner)
{
	body_free(&planner->body);
	table_free(&planner->far_targets);
	table_free(&planner->callees);
}

bool planner_read(struct planner *planner, uint64_t function)
{
	struct loaded *module = search_module_at(planner->search, function);

	if (!module)
		return false;
	if (planner->body.module == module && planner->body.own.start == function)
		return true;
	return body_read(&planner->body, module, function);
}

static bool is_far_opcode(const uint8_t *code, size_t at)
{
	return code[at] == 0xe8 || code[at] == 0xe9 ||
	       ((code[at] & 0xf0) == 0x80 && at > 0 && code[at - 1] == 0x0f);
}

/* Decoding a whole module would take long, so whatever looks like a jump or a call counts. */
static const uint8_t *far_targets(struct planner *planner, struct loaded *module)
{
	uintptr_t key = (uintptr_t)module;
	size_t size = module->text.end - module->text.start;
	const uint8_t *code = loaded_code(module, module->text.start);
	uint8_t *bits = table_find(&planner->far_targets, &key, sizeof(key));
	int32_t distance;

	if (bits)
		return bits;
	bits = table_get(&planner->far_targets, &key, sizeof(key), size / CHAR_BIT + 1);
	for (size_t at = 0; at + JUMP_BYTES <= size; at++) {
		if (!is_far_opcode(code, at))
			continue;
		memcpy(&distance, code + at + 1, sizeof(distance));
		size_t target = at + JUMP_BYTES + distance;
		if (target < size)
			setbit(bits, target);
	}
	return bits;
}

/* As glibc's mempcpy does, to the second instruction of memmove. */
static bool neighbour_jumps_into(const struct body *body, uint64_t start, uint64_t end)
{
	instruction_list code = { 0 };
	bool found = false;

	for (uint64_t at = start - SHORT_JUMP_REACH; at < end + SHORT_JUMP_REACH;) {
		struct bound neighbour = loaded_function(body->module, at);

		if (!body_holds(body, at))
			decode_range(&code, body->module, neighbour);
		at = MAX(neighbour.end, at + 1);
	}
	array_each(jump, &code)
		found |= jump->target >= start && jump->target < end;
	array_free(&code);
	return found;
}

bool planner_is_entered(struct planner *planner, uint64_t start, uint64_t end)
{
	struct loaded *module = planner->body.module;
	const uint8_t *bits = far_targets(planner, module);

	if (start >= end)
		return false;
	for (uint64_t at = start; at < end; at++) {
		if (at >= module->text.end || isset(bits, at - module->text.start) ||
		    loaded_name(module, at) ||
		    (loaded_function(module, at).start == at &&
		     loaded_function(module, at).end > at))
			return true;
	}
	return body_jumps_into(&planner->body, start, end) ||
	       neighbour_jumps_into(&planner->body, start, end);
}
