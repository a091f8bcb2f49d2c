#include "probe/regions/sites.h"

#include <elf.h>
#include <stdio.h>
#include <sys/param.h>
#include <whystall.h>

#include "base/table.h"
#include "symbols/maps.h"

#define MAX_SEGMENTS 64
#define MAX_NOTE_BYTES (16 << 20) /* in a whole process */
#define MAX_NAME_BYTES 1024
#define NOTE_ALIGNMENT 4
#define NAMES_LISTED 6

static const char owner[] = "whystall";

/* A note holds the distance from there to the site, and then the region's name. */
static void take_note(struct region_sites *sites, const char *content, size_t bytes,
		      uint64_t address, const char *module)
{
	int32_t distance;

	if (bytes <= sizeof(distance) + 1 || bytes > MAX_NAME_BYTES || content[bytes - 1] ||
	    sites->list.count == REGION_SITES_MAX)
		return;
	memcpy(&distance, content, sizeof(distance));
	*array_push(&sites->list) = (struct region_site){
		.name = arena_string(&sites->strings, content + sizeof(distance)),
		.module = module,
		.address = address + distance,
	};
}

void region_sites_parse(struct region_sites *sites, const void *notes, size_t bytes,
			uint64_t address, const char *module)
{
	const char *start = notes;
	Elf64_Nhdr note;

	for (size_t at = 0; at + sizeof(note) <= bytes;) {
		memcpy(&note, start + at, sizeof(note));

		size_t name_at = at + sizeof(note);
		size_t content_at = name_at + roundup((size_t)note.n_namesz, NOTE_ALIGNMENT);

		at = content_at + roundup((size_t)note.n_descsz, NOTE_ALIGNMENT);
		if (at > bytes || note.n_namesz != sizeof(owner) ||
		    memcmp(start + name_at, owner, sizeof(owner)) != 0)
			continue;
		if (note.n_type == WHYSTALL_NOTE_TYPE)
			take_note(sites, start + content_at, note.n_descsz, address + content_at,
				  module);
		else
			sites->has_newer = true;
	}
}

static void read_notes(struct region_sites *sites, const struct memory *memory, uint64_t address,
		       size_t bytes, const char *module)
{
	bytes = MIN(bytes, MAX_NOTE_BYTES - sites->note_bytes);
	if (!bytes)
		return;
	sites->note_bytes += bytes;

	void *notes = alloc_zeroed(1, bytes);

	if (memory_read(memory, address, notes, bytes) == 0)
		region_sites_parse(sites, notes, bytes, address, module);
	free(notes);
}

static void read_module(struct region_sites *sites, const struct memory *memory,
			const struct mapping *first)
{
	const char *module = arena_string(&sites->strings, first->path);
	Elf64_Phdr segments[MAX_SEGMENTS];
	Elf64_Ehdr header;
	uint64_t bias = 0;

	if (memory_read(memory, first->start, &header, sizeof(header)) < 0 ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MAX_SEGMENTS ||
	    memory_read(memory, first->start + header.e_phoff, segments,
			header.e_phnum * sizeof(segments[0])) < 0)
		return;
	for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
		if (segment->p_type == PT_LOAD && segment->p_offset == 0)
			bias = first->start - segment->p_vaddr;
		if (segment->p_type == PT_NOTE)
			read_notes(sites, memory, bias + segment->p_vaddr, segment->p_filesz,
				   module);
	}
}

static bool is_same_file(const struct mapping *one, const struct mapping *other)
{
	return one->inode == other->inode && one->device == other->device;
}

/* We are going to write there, so a site must lie in its own module's data. */
static void drop_strays(struct region_sites *sites, size_t kept, const struct maps *maps,
			const struct mapping *module)
{
	for (size_t i = kept; i < sites->list.count; i++) {
		uint64_t address = sites->list.items[i].address;
		const struct mapping *data = maps_at(maps, address);

		if (data && is_same_file(data, module) && data->protection & PROT_WRITE &&
		    address % sizeof(uint64_t) == 0)
			sites->list.items[kept++] = sites->list.items[i];
	}
	sites->list.count = kept;
}

void region_sites_read(struct region_sites *sites, const struct memory *memory)
{
	const struct mapping *first = NULL;
	bool is_read = false;
	struct maps maps = { 0 };
	struct error ignored;

	region_sites_free(sites);
	maps_read(&maps, memory->pid, &ignored);
	array_each(mapping, &maps.list) {
		if (!mapping->inode)
			continue;
		if (!first || !is_same_file(mapping, first)) {
			first = mapping;
			is_read = false;
		}
		/* A file with no code mapped is only data to the process, or a device. */
		if (is_read || first->offset != 0 || !(mapping->protection & PROT_EXEC))
			continue;

		size_t earlier = sites->list.count;

		read_module(sites, memory, first);
		drop_strays(sites, earlier, &maps, first);
		is_read = true;
	}
	maps_free(&maps);
}

char *region_sites_names(const struct region_sites *sites)
{
	struct table seen = { 0 };
	char *names = NULL;
	size_t size;
	FILE *out = alloc_check(open_memstream(&names, &size));

	array_each(site, &sites->list) {
		size_t listed = table_count(&seen);

		table_get(&seen, site->name, strlen(site->name), 0);
		if (table_count(&seen) > listed && listed < NAMES_LISTED)
			fprintf(out, "%s%s", listed ? ", " : "", site->name);
	}
	if (table_count(&seen) > NAMES_LISTED)
		fprintf(out, " and %zu more", table_count(&seen) - NAMES_LISTED);
	fclose(out);
	table_free(&seen);
	return names;
}

void region_sites_free(struct region_sites *sites)
{
	array_free(&sites->list);
	arena_free(&sites->strings);
	*sites = (struct region_sites){ 0 };
}
