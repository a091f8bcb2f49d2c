#include "symbols/imports.h"

#include <sys/param.h>

#include "symbols/memory.h"

struct slot_walk {
	uint64_t slot;
	const char *name;  /* NULL if the relocation has no symbol */
	uint64_t resolver; /* of an IFUNC that the module itself defines, or 0 */

	const struct loaded *loaded;
	struct symbol_walk imports;
	Elf_Data *tables[2];
	size_t table;
	int next;
};

static struct slot_walk slot_walk_start(const struct loaded *loaded)
{
	return (struct slot_walk){
		.loaded = loaded,
		.imports = symbol_walk_start(loaded->object, SHT_DYNSYM),
		.tables = { object_section_data(loaded->object, ".rela.plt"),
			    object_section_data(loaded->object, ".rela.dyn") },
	};
}

static bool slot_walk_next(struct slot_walk *walk)
{
	GElf_Rela relocation;
	GElf_Sym symbol;

	while (!gelf_getrela(walk->tables[walk->table], walk->next++, &relocation)) {
		if (++walk->table == LENGTH(walk->tables))
			return false;
		walk->next = 0;
	}
	unsigned type = GELF_R_TYPE(relocation.r_info);
	int index = GELF_R_SYM(relocation.r_info);
	bool is_indirect = type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE;

	walk->slot = relocation.r_offset + walk->loaded->bias;
	walk->resolver = is_indirect ? relocation.r_addend + walk->loaded->bias : 0;
	walk->name = index && gelf_getsym(walk->imports.symbols, index, &symbol)
			     ? elf_strptr(walk->imports.elf, walk->imports.strings, symbol.st_name)
			     : NULL;
	return true;
}

const char *imports_name(const struct loaded *loaded, uint64_t slot)
{
	for (struct slot_walk walk = slot_walk_start(loaded); slot_walk_next(&walk);) {
		if (walk.slot == slot)
			return walk.name;
	}
	return NULL;
}

bool imports_has(const struct loaded *loaded, const char *name)
{
	for (struct slot_walk walk = slot_walk_start(loaded); slot_walk_next(&walk);) {
		if (walk.name && strcmp(walk.name, name) == 0)
			return true;
	}
	return false;
}

uint64_t imports_definition(struct search *search, const char *name)
{
	for (struct loaded *loaded = NULL; (loaded = search_next_module(search, loaded));) {
		array_each(symbol, &loaded->symbols) {
			if (symbol->is_exported && !symbol->is_superseded &&
			    strcmp(symbol->name, name) == 0)
				return symbol->address;
		}
	}
	return 0;
}

/* Until it is bound, a slot leads to a stub of the procedure linkage table. */
static bool is_implementation(const struct loaded *owner, uint64_t address)
{
	struct bound bound = loaded_function(owner, address);
	const struct function *function = loaded_name(owner, address);

	return bound.start == address && bound.end > address && !(function && function->plt);
}

static uint64_t chosen_in(const struct loaded *user, const struct loaded *owner,
			  const struct code_symbol *resolver, bool by_name)
{
	uint64_t value;

	for (struct slot_walk walk = slot_walk_start(user); slot_walk_next(&walk);) {
		bool is_its = by_name ? walk.name && strcmp(walk.name, resolver->name) == 0
				      : walk.resolver == resolver->address;

		/* By name, a slot may be bound to another version, which has its own symbol. */
		if (is_its && memory_read(user->pid, walk.slot, &value, sizeof(value)) &&
		    is_implementation(owner, value) &&
		    !(by_name && loaded_alias(owner, value, NULL) &&
		      strcmp(loaded_label(owner, value), resolver->name) == 0))
			return value;
	}
	return 0;
}

uint64_t imports_chosen(struct search *search, const struct loaded *owner,
			const struct code_symbol *resolver)
{
	uint64_t chosen = chosen_in(owner, owner, resolver, false);

	for (struct loaded *user = NULL; !chosen && (user = search_next_module(search, user));)
		chosen = chosen_in(user, owner, resolver, true);
	return chosen;
}

/* On x86-64, a resolver takes the address of each with lea disp32(%rip), reg. */
size_t imports_choices(struct loaded *owner, const struct code_symbol *resolver,
		       uint64_t choices[IMPORTS_MAX_CHOICES])
{
	enum {
		LEA_BYTES = 6,
		LEA = 0x8d,
		MODRM_ADDRESS = 0xc7,
		MODRM_RIP = 0x05
	};
	const uint8_t *code = loaded_code(owner, resolver->address);
	uint64_t end = MIN(loaded_function(owner, resolver->address).end, owner->text.end);
	size_t count = 0;
	int32_t distance;

	if (!code || owner->object->header.e_machine != EM_X86_64)
		return 0;
	for (uint64_t next = resolver->address + LEA_BYTES;
	     next <= end && count < IMPORTS_MAX_CHOICES; next++, code++) {
		memcpy(&distance, code + 2, sizeof(distance));
		if (code[0] == LEA && (code[1] & MODRM_ADDRESS) == MODRM_RIP &&
		    is_implementation(owner, next + distance))
			choices[count++] = next + distance;
	}
	return count;
}
