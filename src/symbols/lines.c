/*
 * libdw's own look-ups need .debug_aranges, which clang and rustc leave out, and walk a whole
 * compilation unit for every address. Instead the units are indexed by their own ranges, and a
 * unit's tree is walked once, when it is first sampled. Each inlined call is laid over its caller
 * in a set of ranges, so that an address leads straight to the innermost one.
 */
#include "symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <sys/param.h>

#include "symbols/inflate.h"
#include "symbols/ranges.h"

#define MAX_TREE_DEPTH 256

struct scope {
	Dwarf_Die die;
	const struct scope *caller; /* NULL unless it was inlined */
};

struct unit {
	Dwarf_Die die;
	struct unit *next;
	bool indexed;
	const void *last_visited;
	struct ranges scopes;
};

struct lines {
	Dwarf *dwarf;
	Dwarf *shared;
	struct object *shared_object;
	struct unit *units;
	struct ranges unit_ranges;
	struct arena arena;
};

/* libdw reads and inflates every section that it knows, so hide the large, unused ones. */
static void hide_unused_sections(const struct object *object)
{
	static const char *const unused[] = {
		".debug_loc",	  ".debug_loclists", ".debug_macro",
		".debug_macinfo", ".debug_pubnames", ".debug_aranges"
	};
	GElf_Shdr header;

	for (size_t i = 0; i < LENGTH(unused); i++)
		section_hide(object_section(object, unused[i], &header));
}

static bool fits_in_memory(const struct object *object)
{
	uint64_t total = 0;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     total <= OBJECT_MAX_BYTES && (section = elf_nextscn(object->elf, section));) {
		const char *name = object_section_name(object, section, &header);

		if (strstr(name, "debug"))
			total += section_inflated_size(section, &header);
		if (strstr(name, ".zdebug"))
			total += MAX(dwelf_scn_gnu_compressed_size(section), 0);
	}
	return total <= OBJECT_MAX_BYTES;
}

/* libdw hands out strings without checking that they end within their section. */
static void terminate_strings(const struct object *object)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
		const char *kind = strstr(object_section_name(object, section, &header), "debug_");

		if (!kind || strstr(kind, "_offsets") ||
		    !(strstr(kind, "_str") || strstr(kind, "_info")))
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		if (data && data->d_buf && data->d_size)
			((char *)data->d_buf)[data->d_size - 1] = '\0';
	}
}

static Dwarf *open_dwarf(struct object *object)
{
	hide_unused_sections(object);
	if (!fits_in_memory(object))
		return NULL;
	inflate_dwarf(object);

	Dwarf *dwarf = dwarf_begin_elf(object->elf, DWARF_C_READ, NULL);
	if (dwarf)
		terminate_strings(object);
	return dwarf;
}

/* Left without its shared file, libdw would open whatever path the link names. */
static bool attach_shared_file(struct lines *lines, const struct object *object,
			       const struct debug_search *search)
{
	char build_id[2 * BUILD_ID_MAX_BYTES + 1];
	const char *link;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(lines->dwarf, &link, &id);

	if (size <= 0)
		return true;
	if (!build_id_format(build_id, id, size))
		return false;
	lines->shared_object = debug_file_shared(search, object, link, build_id);
	if (!lines->shared_object)
		return false;
	lines->shared = open_dwarf(lines->shared_object);
	object_detach(lines->shared_object);
	if (!lines->shared || dwelf_dwarf_gnu_debugaltlink(lines->shared, &link, &id) > 0)
		return false;
	dwarf_setalt(lines->dwarf, lines->shared);
	return true;
}

static void add_ranges(struct ranges *ranges, Dwarf_Die *die, void *owner)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		/* Linkers move the code that they discard to address 0 or 1. */
		if (start > 1)
			ranges_add(ranges,
				   (struct range){ .start = start, .end = end, .owner = owner });
	}
}

static void index_units(struct lines *lines)
{
	Dwarf_CU *header = NULL;
	Dwarf_Die die;

	while (dwarf_get_units(lines->dwarf, header, &header, NULL, NULL, &die, NULL) == 0) {
		if (!die.addr)
			continue;
		struct unit *unit = arena_alloc(&lines->arena, sizeof(*unit));

		*unit = (struct unit){ .die = die, .next = lines->units };
		lines->units = unit;
		add_ranges(&lines->unit_ranges, &die, unit);
	}
}

struct lines *lines_open(struct object *object, const struct debug_search *search)
{
	struct lines *lines = alloc_zeroed(1, sizeof(*lines));

	lines->dwarf = open_dwarf(object);
	if (!lines->dwarf || !attach_shared_file(lines, object, search)) {
		lines_close(lines);
		return NULL;
	}
	index_units(lines);
	return lines;
}

void lines_close(struct lines *lines)
{
	if (!lines)
		return;
	for (struct unit *unit = lines->units; unit; unit = unit->next)
		ranges_free(&unit->scopes);
	ranges_free(&lines->unit_ranges);
	arena_free(&lines->arena);
	dwarf_end(lines->dwarf);
	dwarf_end(lines->shared);
	object_free(lines->shared_object);
	free(lines);
}

Dwarf_CFI *lines_frame_information(struct lines *lines)
{
	return dwarf_getcfi(lines->dwarf);
}

/* Returns the scope that the entry's children are in. */
static const struct scope *index_entry(struct lines *lines, struct unit *unit, Dwarf_Die *die,
				       const struct scope *enclosing)
{
	int tag = dwarf_tag(die);

	if ((tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) ||
	    (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges)))
		return enclosing;

	struct scope *scope = arena_alloc(&lines->arena, sizeof(*scope));
	scope->die = *die;
	scope->caller = tag == DW_TAG_inlined_subroutine ? enclosing : NULL;
	add_ranges(&unit->scopes, die, scope);
	return scope;
}

static void index_children(struct lines *lines, struct unit *unit, Dwarf_Die *parent,
			   const struct scope *enclosing, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_TREE_DEPTH || dwarf_child(parent, &die) != 0)
		return;
	do {
		/* Forged sibling links could lead through the same entries again and again. */
		if ((const void *)die.addr <= unit->last_visited)
			return;
		unit->last_visited = die.addr;
		index_children(lines, unit, &die, index_entry(lines, unit, &die, enclosing),
			       depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static struct unit *unit_at(struct lines *lines, uint64_t address)
{
	const struct range *range = ranges_at(&lines->unit_ranges, address);

	if (!range)
		return NULL;
	struct unit *unit = range->owner;
	if (!unit->indexed)
		index_children(lines, unit, &unit->die, NULL, 0);
	unit->indexed = true;
	return unit;
}

const char *lines_function_name(Dwarf_Die die, struct name *name)
{
	static const unsigned best_first[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
					       DW_AT_name };
	Dwarf_Attribute attribute;

	for (size_t i = 0; i < LENGTH(best_first); i++) {
		const char *text =
			dwarf_formstring(dwarf_attr_integrate(&die, best_first[i], &attribute));

		/* In C a linkage name is an internal alias, such as __GI_memcpy. */
		if (text && (best_first[i] == DW_AT_name || strncmp(text, "_Z", 2) == 0 ||
			     strncmp(text, "_R", 2) == 0))
			return demangle(name, text);
	}
	return "";
}

static struct source_frame line_at(struct unit *unit, uint64_t address)
{
	Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
	const char *file = dwarf_linesrc(line, NULL, NULL);
	int number = 0;

	dwarf_lineno(line, &number);
	return (struct source_frame){ .function = "", .file = file ?: "", .line = MAX(number, 0) };
}

static struct source_frame call_site(struct unit *unit, Dwarf_Die inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Word line = 0;
	const char *file = NULL;

	dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_line, &attribute), &line);
	if (dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_file, &attribute), &index) == 0 &&
	    dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
		file = dwarf_filesrc(files, index, NULL, NULL);
	return (struct source_frame){ .function = "", .file = file ?: "", .line = line };
}

void lines_describe(struct lines *lines, uint64_t address, struct description *out,
		    struct name names[DESCRIPTION_MAX_FRAMES])
{
	struct unit *unit = unit_at(lines, address);
	size_t last = 0;

	if (!unit)
		return;
	out->frames[0] = line_at(unit, address);

	const struct range *range = ranges_at(&unit->scopes, address);
	for (const struct scope *scope = range ? range->owner : NULL; scope;
	     scope = scope->caller) {
		out->frames[last].function = lines_function_name(scope->die, &names[last]);
		if (!scope->caller)
			break;
		/* A call with no name, or one too many, is left to its caller. */
		if (out->frames[last].function[0] && last + 1 < DESCRIPTION_MAX_FRAMES)
			last++;
		out->frames[last] = call_site(unit, scope->die);
	}
	out->count = last + 1;
}

bool lines_function(struct lines *lines, uint64_t address, Dwarf_Die *die)
{
	struct unit *unit = unit_at(lines, address);
	const struct range *range = unit ? ranges_at(&unit->scopes, address) : NULL;

	for (const struct scope *scope = range ? range->owner : NULL; scope; scope = scope->caller)
		*die = scope->die;
	return range;
}

Dwarf *lines_dwarf(const struct lines *lines)
{
	return lines->dwarf;
}
