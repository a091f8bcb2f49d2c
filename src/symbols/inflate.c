#include "symbols/inflate.h"

#include <libdeflate.h>
#include <pthread.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)
#define LEAST_BYTES_FOR_THREAD ((size_t)256 << 10)

struct job {
	Elf_Scn *section;
	const char *packed; /* NULL if there is nothing to do */
	size_t packed_bytes;
	void *plain;
	size_t plain_bytes;
	bool succeeded;
};

/* Faulting small pages in would add a third to the time. */
static void *allocate(struct object *object, size_t bytes)
{
	if (bytes < HUGE_PAGE_BYTES)
		return arena_alloc(&object->inflated, bytes);

	char *memory = arena_alloc(&object->inflated, bytes + HUGE_PAGE_BYTES);

	memory += -(uintptr_t)memory % HUGE_PAGE_BYTES;
	madvise(memory, bytes - bytes % HUGE_PAGE_BYTES, MADV_HUGEPAGE);
	return memory;
}

static struct job prepare(struct object *object, const char *name)
{
	GElf_Shdr header;
	GElf_Chdr compression;
	Elf_Scn *section = object_section(object, name, &header);

	if (!gelf_getchdr(section, &compression) || compression.ch_type != ELFCOMPRESS_ZLIB)
		return (struct job){ 0 };

	const Elf_Data *raw = elf_rawdata(section, NULL);
	size_t start = gelf_fsize(object->elf, ELF_T_CHDR, 1, EV_CURRENT);

	if (!raw || !elf_getdata(section, NULL))
		return (struct job){ 0 };
	return (struct job){ section,
			     (char *)raw->d_buf + start,
			     raw->d_size - start,
			     allocate(object, compression.ch_size),
			     compression.ch_size,
			     false };
}

/* It uses no libelf, so any thread may run it. */
static void *run(void *argument)
{
	struct job *job = argument;

	if (!job->packed)
		return NULL;

	struct libdeflate_decompressor *inflater = alloc_check(libdeflate_alloc_decompressor());

	job->succeeded =
		libdeflate_zlib_decompress(inflater, job->packed, job->packed_bytes, job->plain,
					   job->plain_bytes, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(inflater);
	return NULL;
}

static void replace_section(const struct job *job)
{
	GElf_Shdr header;

	if (!job->succeeded || !gelf_getshdr(job->section, &header))
		return;

	/* Which of the two libdw takes depends on its release. */
	Elf_Data *raw = elf_rawdata(job->section, NULL), *data = elf_getdata(job->section, NULL);

	raw->d_buf = data->d_buf = job->plain;
	raw->d_type = data->d_type = ELF_T_BYTE;
	raw->d_size = data->d_size = header.sh_size = job->plain_bytes;
	header.sh_flags &= ~SHF_COMPRESSED;
	gelf_update_shdr(job->section, &header);
}

void inflate_dwarf(struct object *object)
{
	static const char *const others[] = { ".debug_abbrev", ".debug_line", ".debug_str",
					      ".debug_rnglists", ".debug_ranges" };
	struct job largest = prepare(object, ".debug_info");
	pthread_t thread;
	bool is_apart = largest.packed_bytes >= LEAST_BYTES_FOR_THREAD &&
			pthread_create(&thread, NULL, run, &largest) == 0;

	for (size_t i = 0; i < LENGTH(others); i++) {
		struct job job = prepare(object, others[i]);

		run(&job);
		replace_section(&job);
	}
	if (is_apart)
		pthread_join(thread, NULL);
	else
		run(&largest);
	replace_section(&largest);
}
