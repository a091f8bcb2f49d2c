#include "symbols/image.h"

#include <errno.h>
#include <unistd.h>

#include "symbols/locate.h"
#include "symbols/object.h"

struct image {
	struct object *object;
	uint64_t bias; /* from the file's addresses to the process's */
};

/* Segments may share a page of the file, so the offset alone does not say which one is mapped. */
static const GElf_Phdr *mapped_segment(const struct object *object, const struct mapping *mapping)
{
	uint64_t page_mask = ~((uint64_t)getpagesize() - 1);

	array_each(segment, &object->segments) {
		if (!(segment->p_flags & PF_X) == !(mapping->protection & PROT_EXEC) &&
		    (segment->p_offset & page_mask) <= mapping->offset &&
		    mapping->offset < segment->p_offset + segment->p_filesz)
			return segment;
	}
	return NULL;
}

int image_open(struct image **out, pid_t pid, const struct mapping *mapping, struct error *err)
{
	struct located file;

	if (!locate_by_name(&file, mapping) && !locate_by_process(&file, pid, mapping)) {
		error_set(err, ENOENT, "cannot reach %s as process %d mapped it", mapping->path,
			  pid);
		error_remedy(err,
			     "if it was deleted or replaced, run as root or restart the program");
		return -ENOENT;
	}
	int fd = locate_open(&file);
	if (fd < 0)
		return error_errno(err, "cannot read %s", mapping->path);

	struct object *object = object_from_file(fd);
	const GElf_Phdr *segment = object ? mapped_segment(object, mapping) : NULL;
	if (!segment) {
		object_free(object);
		return error_set(err, ENOEXEC, "%s is not a loaded ELF file", mapping->path);
	}
	*out = alloc_zeroed(1, sizeof(**out));
	(*out)->object = object;
	(*out)->bias = mapping->start - mapping->offset + segment->p_offset - segment->p_vaddr;
	return 0;
}

int image_open_program(struct image **out, pid_t pid, const struct maps *maps, struct error *err)
{
	array_each(mapping, &maps->list) {
		if ((mapping->protection & PROT_EXEC) && maps_is_program(mapping, pid))
			return image_open(out, pid, mapping, err);
	}
	return error_set(err, ENOENT, "cannot find the program of process %d", pid);
}

void image_close(struct image *image)
{
	if (!image)
		return;
	object_free(image->object);
	free(image);
}

struct object *image_unwrap(struct image *image, uint64_t *bias)
{
	struct object *object = image->object;

	*bias = image->bias;
	free(image);
	return object;
}

static bool find_symbol(struct image *image, unsigned table, const char *name, struct extent *found)
{
	struct symbol_walk walk = symbol_walk_start(image->object, table);

	while (symbol_walk_next(&walk)) {
		if (walk.superseded || strcmp(walk.name, name) != 0)
			continue;
		*found = (struct extent){ walk.symbol.st_value + image->bias, walk.symbol.st_size };
		return true;
	}
	return false;
}

bool image_symbol(struct image *image, const char *name, struct extent *symbol)
{
	return find_symbol(image, SHT_DYNSYM, name, symbol) ||
	       find_symbol(image, SHT_SYMTAB, name, symbol);
}

bool image_segment(const struct image *image, int protection, size_t index, struct extent *segment)
{
	unsigned flag = protection == PROT_WRITE ? PF_W : protection == PROT_EXEC ? PF_X : PF_R;

	array_each(load, &image->object->segments) {
		if ((load->p_flags & flag) && index-- == 0) {
			*segment = (struct extent){ load->p_vaddr + image->bias, load->p_memsz };
			return true;
		}
	}
	return false;
}
