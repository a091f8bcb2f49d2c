#include "symbols/declared.h"

#include <dwarf.h>
#include <sys/param.h>

#define MAX_TREE_DEPTH 256
#define WIDEST_ALIGNMENT 64

struct census {
	struct table *copies; /* by name */
	const void *last_visited;
	Dwarf_Die function; /* the one being walked */
};

/* Compilers also split a function and inline the part back into it, which loses no call. */
static void count_copy(struct census *census, Dwarf_Die copy)
{
	struct name buffers[2];
	const char *name = lines_function_name(copy, &buffers[0]);

	if (*name && strcmp(name, lines_function_name(census->function, &buffers[1])) != 0)
		(*(unsigned *)table_get(census->copies, name, strlen(name), sizeof(unsigned)))++;
}

static void count_children(struct census *census, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_TREE_DEPTH || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);

		/* Forged sibling links could lead through the same entries again and again. */
		if ((const void *)die.addr <= census->last_visited)
			return;
		census->last_visited = die.addr;
		if (tag == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration))
			census->function = die;
		if (tag == DW_TAG_inlined_subroutine)
			count_copy(census, die);
		count_children(census, &die, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static void count_all_copies(Dwarf *dwarf, struct table *copies)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
		if (die.addr)
			count_children(&(struct census){ copies, NULL, die }, &die, 0);
	}
}

unsigned declared_inlined_copies(struct loaded *loaded, const char *name)
{
	if (!loaded->counted_inlined && loaded_lines(loaded))
		count_all_copies(lines_dwarf(loaded->lines), &loaded->inlined);
	loaded->counted_inlined = true;

	const unsigned *copies = table_find(&loaded->inlined, name, strlen(name));
	return copies ? *copies : 0;
}

/* As if none were in a register, and each needed the most padding that its size allows. */
static uint64_t parameter_bytes(Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;
	Dwarf_Word size;

	if (!dwarf_formref_die(dwarf_attr_integrate(parameter, DW_AT_type, &attribute), &type) ||
	    dwarf_aggregate_size(&type, &size) != 0 || size <= sizeof(uint64_t))
		return sizeof(uint64_t);
	size = roundup(MIN(size, UINT32_MAX), sizeof(uint64_t));
	return size + MIN(size, WIDEST_ALIGNMENT) - sizeof(uint64_t);
}

uint64_t declared_parameter_bytes(struct loaded *loaded, uint64_t address)
{
	uint64_t total = 0;
	Dwarf_Die die;

	if (!loaded_lines(loaded) || !lines_function(loaded->lines, address - loaded->bias, &die) ||
	    dwarf_child(&die, &die) != 0)
		return 0;
	do {
		if (dwarf_tag(&die) == DW_TAG_formal_parameter)
			total += parameter_bytes(&die);
	} while (dwarf_siblingof(&die, &die) == 0);
	return total;
}
