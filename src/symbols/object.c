#include "symbols/object.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <unistd.h>

#define VERSION_HIDDEN 0x8000

bool build_id_format(char text[2 * BUILD_ID_MAX_BYTES + 1], const void *id, size_t size)
{
	text[0] = '\0';
	if (size > BUILD_ID_MAX_BYTES)
		return false;
	for (size_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", ((const uint8_t *)id)[i]);
	return true;
}

static void read_segments(struct object *object)
{
	GElf_Phdr segment;

	for (int i = 0; i < object->header.e_phnum; i++) {
		if (gelf_getphdr(object->elf, i, &segment) && segment.p_type == PT_LOAD)
			*array_push(&object->segments) = segment;
	}
}

const char *object_section_name(const struct object *object, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names;

	if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS ||
	    elf_getshdrstrndx(object->elf, &names) != 0)
		return "";
	return elf_strptr(object->elf, names, header->sh_name) ?: "";
}

uint64_t section_inflated_size(Elf_Scn *section, const GElf_Shdr *header)
{
	GElf_Chdr compression;

	if (header->sh_size <= OBJECT_MAX_BYTES && gelf_getchdr(section, &compression))
		return compression.ch_size;
	return header->sh_size;
}

void section_hide(Elf_Scn *section)
{
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header))
		return;
	header.sh_type = SHT_NOBITS;
	gelf_update_shdr(section, &header);
}

/* Tables and notes share one allowance. Of the rest, few sections are ever read. */
static void hide_oversized_sections(Elf *elf)
{
	uint64_t left = OBJECT_MAX_BYTES;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;
		uint64_t size = section_inflated_size(section, &header);
		if (size > left)
			section_hide(section);
		else if (header.sh_type != SHT_PROGBITS)
			left -= size;
	}
}

static struct object *finish_opening(struct object *object)
{
	const void *id;

	if (!object->elf || !gelf_getehdr(object->elf, &object->header)) {
		object_free(object);
		return NULL;
	}
	hide_oversized_sections(object->elf);
	read_segments(object);
	ssize_t size = dwelf_elf_gnu_build_id(object->elf, &id);
	if (size > 0)
		build_id_format(object->build_id, id, size);
	return object;
}

static struct object *object_new(int fd, void *bytes)
{
	struct object *object = alloc_zeroed(1, sizeof(*object));

	elf_version(EV_CURRENT);
	object->fd = fd;
	object->bytes = bytes;
	return object;
}

struct object *object_from_file(int fd)
{
	struct object *object = object_new(fd, NULL);

	object->elf = elf_begin(fd, ELF_C_READ, NULL);
	return finish_opening(object);
}

struct object *object_from_bytes(void *bytes, size_t size)
{
	struct object *object = object_new(-1, bytes);

	object->elf = elf_memory(bytes, size);
	return finish_opening(object);
}

void object_detach(struct object *object)
{
	if (object->fd < 0)
		return;
	elf_cntl(object->elf, ELF_C_FDDONE);
	close(object->fd);
	object->fd = -1;
}

void object_free(struct object *object)
{
	if (!object)
		return;
	object_detach(object);
	elf_end(object->elf);
	array_free(&object->segments);
	arena_free(&object->inflated);
	free(object->bytes);
	free(object);
}

uint64_t object_address(const struct object *object, uint64_t offset)
{
	array_each(segment, &object->segments) {
		if (offset >= segment->p_offset && offset - segment->p_offset < segment->p_filesz)
			return offset - segment->p_offset + segment->p_vaddr;
	}
	return 0;
}

Elf_Scn *object_section(const struct object *object, const char *name, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
		if (strcmp(object_section_name(object, section, header), name) == 0)
			return section;
	}
	return NULL;
}

Elf_Scn *object_section_of_type(const struct object *object, unsigned type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	}
	return NULL;
}

Elf_Data *object_section_data(const struct object *object, const char *name)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(object_section(object, name, &header), NULL);

	return data && data->d_buf ? data : NULL;
}

struct symbol_walk symbol_walk_start(const struct object *object, unsigned type)
{
	struct symbol_walk walk = { .elf = object->elf };
	GElf_Shdr header;
	Elf_Scn *section = object_section_of_type(object, type, &header);

	if (!section)
		return walk;
	walk.symbols = elf_getdata(section, NULL);
	walk.strings = header.sh_link;
	if (type == SHT_DYNSYM)
		walk.versions =
			elf_getdata(object_section_of_type(object, SHT_GNU_versym, &header), NULL);
	return walk;
}

bool symbol_walk_next(struct symbol_walk *walk)
{
	while (gelf_getsym(walk->symbols, walk->next, &walk->symbol)) {
		int index = walk->next++;
		GElf_Versym version;

		walk->name = elf_strptr(walk->elf, walk->strings, walk->symbol.st_name);
		if (walk->symbol.st_shndx == SHN_UNDEF || !walk->name || !walk->name[0])
			continue;
		walk->superseded = gelf_getversym(walk->versions, index, &version) &&
				   (version & VERSION_HIDDEN);
		return true;
	}
	return false;
}
