#include "symbols/module.h"

#include <dwarf.h>
#include <stdio.h>
#include <unistd.h>

#include "base/table.h"
#include "symbols/functions.h"
#include "symbols/plt.h"
#include "symbols/sorted.h"

/* The dynamic loader's entry is a few dozen instructions with no unwind data to say so. */
#define ENTRY_CODE_BYTES 128

#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#else
#define OWN_MACHINE EM_AARCH64
#endif

struct module {
	struct object *object;
	struct object *debug; /* a separate or embedded file, or NULL */
	struct functions functions;
	bound_list bounds;
	struct lines *lines;
	Dwarf_CFI *eh_frame;
	Dwarf_CFI *debug_frame;
	struct table rules; /* few are distinct, so addresses share them */
};

static void read_debug_information(struct module *module, const struct debug_search *search)
{
	GElf_Shdr header;

	if (!object_section(module->object, ".debug_info", &header))
		module->debug = debug_file_find(search, module->object);
	if (module->debug)
		module->lines = lines_open(module->debug, search);
	else
		module->debug = debug_file_embedded(module->object);
	if (!module->lines)
		module->lines = lines_open(module->object, search);
}

static void read_functions(struct module *module)
{
	functions_add(&module->functions, module->object, SHT_DYNSYM);
	functions_add(&module->functions, module->object, SHT_SYMTAB);
	if (module->debug)
		functions_add(&module->functions, module->debug, SHT_SYMTAB);
	functions_sort(&module->functions);
	plt_add(&module->functions, module->object);
}

/* Without section headers libdw goes by the segments, and for that it reads the whole file. */
static bool has_eh_frame(const struct object *object)
{
	GElf_Shdr header;

	if (object->header.e_shnum == 0)
		return lseek(object->fd, 0, SEEK_END) <= (off_t)OBJECT_MAX_BYTES;
	return object_section(object, ".eh_frame", &header);
}

struct module *module_open(struct object *object, const struct debug_search *search)
{
	struct module *module = alloc_zeroed(1, sizeof(*module));

	module->object = object;
	read_debug_information(module, search);
	read_functions(module);
	bounds_read(&module->bounds, object);
	if (object->header.e_machine == OWN_MACHINE) {
		module->eh_frame = has_eh_frame(object) ? dwarf_getcfi_elf(object->elf) : NULL;
		module->debug_frame = module->lines ? lines_frame_information(module->lines) : NULL;
	}
	object_detach(object);
	if (module->debug)
		object_detach(module->debug);
	return module;
}

void module_close(struct module *module)
{
	if (!module)
		return;
	table_free(&module->rules);
	dwarf_cfi_end(module->eh_frame);
	lines_close(module->lines);
	array_free(&module->bounds);
	array_free(&module->functions.list);
	object_free(module->debug);
	object_free(module->object);
	free(module);
}

static const struct function *function_at(const struct module *module, uint64_t address)
{
	const struct function *function = functions_at(&module->functions, address);
	const struct bound *bound = array_floor(&module->bounds, address);

	/* A symbol with no size does not reach into the next function. */
	if (function && function->unsized && bound && bound->start > function->start)
		return NULL;
	return function;
}

static bool is_at_entry(const struct module *module, uint64_t address)
{
	uint64_t entry = module->object->header.e_entry;
	const struct bound *bound = array_floor(&module->bounds, address);

	return entry && address - entry < ENTRY_CODE_BYTES && (!bound || bound->start <= entry);
}

/* A PLT stub has no prologue. _init has one, but is sampled in the page fault that precedes it. */
static bool is_before_prologue(const struct module *module, uint64_t address)
{
	const struct function *function = function_at(module, address);
	GElf_Shdr init;

	return (function && function->plt) ||
	       (object_section(module->object, ".init", &init) && address == init.sh_addr);
}

static void find_rule(struct module *module, uint64_t address, struct rule *rule)
{
	/* A return address is looked up less one, which is just before a trampoline. */
	const struct function *next = function_at(module, address + 1);

	if ((next && rule_for_trampoline(rule, next->name)) ||
	    rule_from_cfi(rule, module->eh_frame, address) ||
	    rule_from_cfi(rule, module->debug_frame, address))
		return;
	*rule = is_before_prologue(module, address) ? rule_leaf : rule_frame_pointer;
}

const struct rule *module_rule(struct module *module, uint64_t offset)
{
	uint64_t address = object_address(module->object, offset);
	struct rule rule;

	find_rule(module, address, &rule);
	if (is_at_entry(module, address))
		rule.flags |= RULE_AT_ENTRY;
	size_t size = rule_size(&rule);
	return memcpy(table_get(&module->rules, &rule, size, size), &rule, size);
}

struct bound module_function(const struct module *module, uint64_t offset)
{
	uint64_t address = object_address(module->object, offset);
	uint64_t shift = offset - address;
	const struct function *function = function_at(module, address);
	const struct bound *bound = array_floor(&module->bounds, address);

	if (function && (!function->unsized || !bound || address >= bound->end))
		return (struct bound){ function->start + shift, function->end + shift };
	if (bound)
		return (struct bound){ bound->start + shift, bound->end + shift };
	return (struct bound){ offset, offset };
}

uint64_t module_address(const struct module *module, uint64_t offset)
{
	return object_address(module->object, offset);
}

const char *module_source_folder(struct module *module, uint64_t offset)
{
	Dwarf_Attribute folder;
	Dwarf_Die function, unit;

	if (!module->lines ||
	    !lines_function(module->lines, module_address(module, offset), &function) ||
	    !dwarf_diecu(&function, &unit, NULL, NULL))
		return "";
	return dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &folder)) ?: "";
}

static const char *symbol_name(const struct function *function, struct name *name)
{
	size_t length = strlen(demangle(name, function->name));

	if (function->plt)
		snprintf(name->text + length, sizeof(name->text) - length, "@plt");
	return name->text;
}

bool module_describe(struct module *module, uint64_t offset, struct description *out,
		     struct name names[DESCRIPTION_MAX_FRAMES], uint64_t *group)
{
	uint64_t address = object_address(module->object, offset);
	const struct function *function = function_at(module, address);

	out->bias = address - offset;
	out->build_id = module->object->build_id;
	if (module->lines)
		lines_describe(module->lines, address, out, names);

	size_t last = out->count - 1;
	if (function)
		out->frames[last].function = symbol_name(function, &names[last]);

	struct bound bound = module_function(module, offset);
	*group = offset < bound.end ? bound.start : offset;
	return out->frames[last].function[0];
}
