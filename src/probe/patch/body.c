#include "probe/patch/body.h"

#include <sys/param.h>

#include "symbols/sorted.h"

#define MAX_FUNCTION_BYTES (4 << 20)
#define MAX_PARTS 16
#define MAX_TABLE_ENTRIES 4096
#define RETURN_ADDRESS_BYTES 8

bool decode_range(instruction_list *list, struct loaded *module, struct bound range)
{
	struct instruction instruction;

	if (range.end - range.start > MAX_FUNCTION_BYTES)
		return false;
	for (uint64_t at = range.start; at < range.end; at += instruction.length) {
		const uint8_t *bytes = loaded_code(module, at);

		if (!bytes || !instruction_decode(&instruction, bytes, module->text.end - at, at))
			return false;
		*array_push(list) = instruction;
	}
	return true;
}

uint32_t frame_bytes_at(const struct loaded *module, uint64_t address)
{
	struct rule rule;

	if (!loaded_rule(module, address, &rule) || rule.frame.expression ||
	    rule.frame.base != REGISTER_SP)
		return 0;
	return MAX(rule.frame.offset, 0);
}

struct bound dead_padding_at(const instruction_list *list, const struct instruction *first)
{
	struct bound padding = { first->address, first->address };

	if (first == list->items || instruction_falls_through(first - 1))
		return padding;
	for (const struct instruction *next = first;
	     next < list->items + list->count && next->is_padding && next->address == padding.end;
	     next++)
		padding.end += next->length;
	return padding;
}

bool body_holds(const struct body *body, uint64_t address)
{
	array_each(part, &body->parts) {
		if (address >= part->start && address < part->end)
			return true;
	}
	return false;
}

bool body_jumps_into(const struct body *body, uint64_t start, uint64_t end)
{
	const uint64_t *last = array_floor(&body->targets, end - 1);

	return last && *last >= start;
}

/* Without a name, a cold part can be told from a function only by how it is entered. */
bool body_is_tail_call(const struct body *body, const struct instruction *jump)
{
	struct rule rule;

	if ((jump->flow != FLOW_JUMP && jump->flow != FLOW_BRANCH) ||
	    (jump->target && body_holds(body, jump->target)))
		return false;
	if (loaded_rule(body->module, jump->address, &rule) &&
	    frame_bytes_at(body->module, jump->address) != RETURN_ADDRESS_BYTES)
		return false;
	if (!jump->target)
		return true;

	const struct function *named = loaded_name(body->module, jump->target);
	if (named)
		return !strstr(named->name, ".cold");
	return jump->flow == FLOW_JUMP && !body->uses_red_zone &&
	       loaded_function(body->module, jump->target).start == jump->target;
}

static void add_part(struct body *body, struct bound part)
{
	size_t first = body->code.count;

	*array_push(&body->parts) = part;
	body->is_whole &= decode_range(&body->code, body->module, part);
	for (size_t i = first; i < body->code.count; i++)
		body->uses_red_zone |= body->code.items[i].base == BASE_RSP &&
				       body->code.items[i].displacement < 0;
}

static void follow_jumps(struct body *body)
{
	for (size_t i = 0; i < body->code.count; i++) {
		const struct instruction *jump = &body->code.items[i];

		if (!jump->target || jump->flow == FLOW_CALL)
			continue;
		*array_push(&body->targets) = jump->target;
		if (body_holds(body, jump->target) || body_is_tail_call(body, jump))
			continue;
		struct bound part = loaded_function(body->module, jump->target);
		if (part.start < part.end && body->parts.count < MAX_PARTS)
			add_part(body, part);
		else
			body->is_whole = false;
	}
}

/* A switch's table holds distances from its own start, or else whole addresses. */
static void read_table(struct body *body, uint64_t table, bool is_relative)
{
	size_t width = is_relative ? sizeof(int32_t) : sizeof(uint64_t);

	for (size_t i = 0; i < MAX_TABLE_ENTRIES; i++) {
		uint64_t entry = 0;

		if (!loaded_bytes(body->module, table + i * width, &entry, width))
			return;
		uint64_t target = is_relative ? table + (int32_t)entry : entry;
		if (!body_holds(body, target))
			return;
		*array_push(&body->targets) = target;
	}
}

static void follow_tables(struct body *body)
{
	bool has_indirect_jump = false;

	array_each(instruction, &body->code)
		has_indirect_jump |= instruction->flow == FLOW_JUMP && !instruction->target;
	if (!has_indirect_jump)
		return;
	array_each(instruction, &body->code) {
		bool is_relative = instruction->relative_at && !instruction->accessed_bytes;

		if (is_relative && body_holds(body, instruction->reference))
			*array_push(&body->targets) = instruction->reference;
		else if (is_relative || (instruction->reference && instruction->is_indexed))
			read_table(body, instruction->reference, is_relative);
	}
}

bool body_read(struct body *body, struct loaded *module, uint64_t address)
{
	struct bound own = loaded_function(module, address);

	body_free(body);
	if (own.start != address || own.end <= address)
		return false;
	body->module = module;
	body->own = own;
	body->is_whole = true;
	add_part(body, own);
	body->own_count = body->code.count;
	follow_jumps(body);
	follow_tables(body);
	array_sort(&body->targets, compare_addresses);
	return true;
}

void body_free(struct body *body)
{
	array_free(&body->code);
	array_free(&body->parts);
	array_free(&body->targets);
	memset(body, 0, sizeof(*body));
}
