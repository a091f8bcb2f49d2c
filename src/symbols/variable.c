#include "symbols/variable.h"

#include <inttypes.h>

#include "symbols/demangle.h"
#include "symbols/image.h"
#include "symbols/object.h"

static char *symbol_at(const struct object *object, unsigned table, uint64_t address)
{
	struct symbol_walk walk = symbol_walk_start(object, table);
	struct name name;

	while (symbol_walk_next(&walk)) {
		uint64_t offset = address - walk.symbol.st_value;

		if (GELF_ST_TYPE(walk.symbol.st_info) == STT_OBJECT && offset < walk.symbol.st_size)
			return alloc_printf("%s+0x%" PRIx64, demangle(&name, walk.name), offset);
	}
	return NULL;
}

/* A file's variables follow its code, and its zeroed ones lie in memory with no name. */
static char *variable_at(const struct maps *maps, pid_t pid, uint64_t address)
{
	const struct mapping *code = NULL;
	struct image *image;
	struct error ignored;
	uint64_t bias;

	array_each(mapping, &maps->list)
		if (mapping->start <= address && mapping->inode &&
		    (mapping->protection & PROT_EXEC))
			code = mapping;
	if (!code || image_open(&image, pid, code, &ignored) < 0)
		return NULL;

	struct object *object = image_unwrap(image, &bias);
	char *name = symbol_at(object, SHT_SYMTAB, address - bias)
			     ?: symbol_at(object, SHT_DYNSYM, address - bias);

	object_free(object);
	return name;
}

char *variable_name(pid_t pid, uint64_t address)
{
	struct maps maps = { 0 };
	struct error ignored;
	const struct mapping *mapping =
		maps_read(&maps, pid, &ignored) == 0 ? maps_at(&maps, address) : NULL;
	char *name = mapping ? variable_at(&maps, pid, address) : NULL;

	if (!mapping)
		name = alloc_string("");
	else if (!name)
		name = alloc_string(*mapping->path ? mapping->path : "[anonymous memory]");
	maps_free(&maps);
	return name;
}
