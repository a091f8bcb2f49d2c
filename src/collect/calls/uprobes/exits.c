#include "collect/calls/uprobes/exits.h"

#include <errno.h>

#include "probe/patch/names.h"
#include "symbols/imports.h"

#define ARM64_INSTRUCTION_BYTES 4
#define MAX_PARTS 16

/* What a process has if it can unwind or switch stacks. Hand-written switching leaves no sign. */
static const struct {
	const char *name;
	bool if_defined; /* otherwise only if imported, since libc always has it */
	const char *danger;
} signs[] = {
	{ "__cxa_throw", true, "can throw C++ exceptions" },
	{ "rust_panic", true, "can unwind from a Rust panic" },
	{ "rust_eh_personality", true, "can unwind from a Rust panic" },
	{ "jump_fcontext", true, "switches stacks" },
	{ "swapcontext", false, "switches stacks" },
	{ "setcontext", false, "switches stacks" },
};

/* A function, and the others that it ends in by a jump: its cold part and its tail calls. */
struct walk {
	struct loaded *module;
	struct bound parts[MAX_PARTS];
	size_t part_count;
	struct exits *exits;
};

static int64_t signed_field(uint32_t instruction, unsigned lowest, unsigned width)
{
	return (int32_t)(instruction << (32 - lowest - width)) >> (32 - width);
}

enum arm64_flow arm64_flow(uint32_t instruction, int64_t *distance)
{
	static const struct {
		uint32_t mask, bits;
		enum arm64_flow flow;
		uint8_t lowest, width; /* of the distance, in instructions */
	} forms[] = {
		{ 0xffffffff, 0xd65f03c0, ARM64_RETURNS, 0, 0 },	  /* ret */
		{ 0xfffffbff, 0xd65f0bff, ARM64_RETURNS, 0, 0 },	  /* retaa, retab */
		{ 0xfebf0000, 0xd61f0000, ARM64_JUMPS_INDIRECTLY, 0, 0 }, /* br, braa, ret xN */
		{ 0xfc000000, 0x14000000, ARM64_BRANCHES, 0, 26 },	  /* b */
		{ 0xff000000, 0x54000000, ARM64_BRANCHES, 5, 19 },	  /* b.cond */
		{ 0x7e000000, 0x34000000, ARM64_BRANCHES, 5, 19 },	  /* cbz, cbnz */
		{ 0x7e000000, 0x36000000, ARM64_BRANCHES, 5, 14 },	  /* tbz, tbnz */
	};

	for (size_t i = 0; i < LENGTH(forms); i++) {
		if ((instruction & forms[i].mask) != forms[i].bits)
			continue;
		if (forms[i].width)
			*distance = ARM64_INSTRUCTION_BYTES *
				    signed_field(instruction, forms[i].lowest, forms[i].width);
		return forms[i].flow;
	}
	return ARM64_GOES_ON;
}

static bool add_part(struct walk *walk, uint64_t address)
{
	for (size_t i = 0; i < walk->part_count; i++)
		if (address >= walk->parts[i].start && address < walk->parts[i].end)
			return true;

	struct bound part = loaded_function(walk->module, address);

	if (part.end <= part.start || part.end > walk->module->text.end ||
	    walk->part_count == MAX_PARTS)
		return false;
	walk->parts[walk->part_count++] = part;
	return true;
}

/* A jump made with the frame still in place is a switch statement's, and not a tail call. */
static bool keeps_frame(const struct loaded *module, uint64_t address)
{
	struct rule rule;

	return loaded_rule(module, address, &rule) && rule.frame.offset > 0;
}

static bool visit(struct walk *walk, uint64_t address)
{
	const uint8_t *code = loaded_code(walk->module, address);
	uint32_t instruction;
	int64_t distance = 0;

	if (!code || address + sizeof(instruction) > walk->module->text.end)
		return false;
	memcpy(&instruction, code, sizeof(instruction));
	switch (arm64_flow(instruction, &distance)) {
	case ARM64_RETURNS:
		/* Two probes on one instruction fire in no fixed order. */
		if (walk->exits->count == EXITS_MAX || address == walk->parts[0].start)
			return false;
		walk->exits->offsets[walk->exits->count++] = loaded_offset(walk->module, address);
		return true;
	case ARM64_BRANCHES:
		return add_part(walk, address + distance);
	case ARM64_JUMPS_INDIRECTLY:
		return keeps_frame(walk->module, address);
	default:
		return true;
	}
}

static bool find_returns(struct exits *exits, struct loaded *module, uint64_t entry)
{
	struct walk walk = { .module = module, .exits = exits };

	if (module->object->header.e_machine != EM_AARCH64 || !loaded_code(module, entry) ||
	    !add_part(&walk, entry))
		return false;
	for (size_t i = 0; i < walk.part_count; i++)
		for (uint64_t at = walk.parts[i].start; at < walk.parts[i].end;
		     at += ARM64_INSTRUCTION_BYTES)
			if (!visit(&walk, at))
				return false;
	return exits->count > 0;
}

static bool defines(const struct loaded *module, const char *name)
{
	array_each(symbol, &module->symbols)
		if (strcmp(symbol->name, name) == 0)
			return true;
	return false;
}

static const char *danger_in(struct search *search)
{
	const struct loaded *program = search_program(search);

	for (struct loaded *module = NULL; (module = search_next_module(search, module));)
		for (size_t i = 0; i < LENGTH(signs); i++)
			if (((signs[i].if_defined || module == program) &&
			     defines(module, signs[i].name)) ||
			    imports_has(module, signs[i].name))
				return signs[i].danger;
	return NULL;
}

int exits_find(struct exits *exits, struct search *search, const struct found_function *function,
	       struct error *err)
{
	struct loaded *module = search_module_at(search, function->address);
	const char *objection =
		module ? vet_names(module, function->address) : "its file cannot be read";

	*exits = (struct exits){ 0 };
	if (objection)
		return error_set(err, ENOTSUP, "cannot time %s: %s", function->name, objection);
	if (find_returns(exits, module, function->address))
		return 0;
	exits->count = 0;

	const char *danger = danger_in(search);

	if (!danger)
		return 0;
	error_set(err, ENOTSUP,
		  "cannot time %s by uprobes: it needs a return probe, which would crash this "
		  "program, since it %s",
		  function->name, danger);
	error_remedy(err, "mark it with whystall.h%s",
		     module->object->header.e_machine == EM_AARCH64
			     ? ", or time a function that ends in no indirect jump"
			     : ", or leave out --uprobes in a whystall built with Zydis");
	return -ENOTSUP;
}
