/*
 * An ELF file. It is read and never mapped, since a mapped file that someone truncates would end
 * us with SIGBUS. Sections are read when first asked for, and stay in memory.
 */
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include "base/array.h"

#define BUILD_ID_MAX_BYTES 64
/* A sparse or compressed file can claim any size at no cost to its author. */
#define OBJECT_MAX_BYTES (UINT64_C(1) << 30)

struct object {
	Elf *elf;
	GElf_Ehdr header;
	ARRAY(GElf_Phdr) segments; /* the loadable ones */
	char build_id[2 * BUILD_ID_MAX_BYTES + 1];
	int fd;
	void *bytes;
	struct arena inflated;
};

/* Each takes over its argument, and returns NULL if that is no usable ELF file. */
struct object *object_from_file(int fd);
struct object *object_from_bytes(void *bytes, size_t size);

/* Closes the descriptor. Only the sections read so far can be used afterwards. */
void object_detach(struct object *object);

/* Accepts NULL. */
void object_free(struct object *object);

/* The address that the file's tables use. Outside its segments that is 0, which they never do. */
uint64_t object_address(const struct object *object, uint64_t offset);

/* Each returns NULL if there is no such section, or it takes no room in the file. */
Elf_Scn *object_section(const struct object *object, const char *name, GElf_Shdr *header);
Elf_Scn *object_section_of_type(const struct object *object, unsigned type, GElf_Shdr *header);
Elf_Data *object_section_data(const struct object *object, const char *name);

/* Empty if the section has no name or takes no room in the file. */
const char *object_section_name(const struct object *object, Elf_Scn *section, GElf_Shdr *header);
uint64_t section_inflated_size(Elf_Scn *section, const GElf_Shdr *header);

/* Makes the section look empty from now on, to libdw too. Accepts NULL. */
void section_hide(Elf_Scn *section);

/* Returns false, and an empty text, if the id is too long. */
bool build_id_format(char text[2 * BUILD_ID_MAX_BYTES + 1], const void *id, size_t size);

/* Visits the defined symbols of SHT_SYMTAB or SHT_DYNSYM. */
struct symbol_walk {
	GElf_Sym symbol;
	const char *name;
	bool superseded; /* an old version, kept for programs linked long ago */

	Elf *elf;
	Elf_Data *symbols;
	Elf_Data *versions;
	size_t strings;
	int next;
};

struct symbol_walk symbol_walk_start(const struct object *object, unsigned type);
bool symbol_walk_next(struct symbol_walk *walk);
