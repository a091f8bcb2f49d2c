/*
 * Code is mapped in whole pages, so after its last instruction comes padding that is executable
 * and never used. We take some in the vDSO, the program or its loader, none of which is ever
 * unloaded. ptrace writes to a private copy of the page, so no file and no other process changes.
 *
 * A site is given back once its thread is safely home. If whystall dies first the site stays taken
 * for good, because nothing tells when that thread has left it: it may be stopped there, or have a
 * signal handler that will return there.
 */
#include "probe/way_home.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "base/file.h"
#include "symbols/maps.h"

#define MAX_SEGMENTS 32
#define WORDS (sizeof(struct way_home) / sizeof(uint64_t))

struct search {
	const struct memory *memory;
	struct maps maps;
	struct way_home_site *site;
};

static uint64_t page_start(uint64_t address)
{
	return address & PAGE_MASK;
}

static bool is_taken(const struct way_home *padding)
{
	return memcmp(padding->code, way_home_code, sizeof(uint64_t)) == 0;
}

/* Looks between an address and the end of its page. */
static bool search_padding(struct search *search, uint64_t start)
{
	const struct mapping *mapping = maps_at(&search->maps, start);
	struct way_home_site *site = search->site;
	size_t bytes = sizeof(site->padding);

	if (start == page_start(start) || !mapping ||
	    mapping->protection != (PROT_READ | PROT_EXEC))
		return false;
	for (site->address = page_start(start) + PAGE_SIZE - bytes; site->address >= start;
	     site->address -= bytes)
		if (memory_read(search->memory, site->address, &site->padding, bytes) == 0 &&
		    !is_taken(&site->padding))
			return true;
	return false;
}

static bool shares_page(const Elf64_Phdr *segment, uint64_t end)
{
	return segment->p_type == PT_LOAD && segment->p_vaddr >= end &&
	       page_start(segment->p_vaddr) == page_start(end);
}

/* Where the object's code ends, relative to its start; 0 if other contents follow in that page. */
static uint64_t code_end(const Elf64_Phdr *segments, size_t count)
{
	uint64_t start = UINT64_MAX;
	uint64_t end = 0;

	for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
		if (segment->p_type == PT_LOAD && segment->p_offset == 0)
			start = segment->p_vaddr;
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			end = segment->p_vaddr + segment->p_memsz;
	}
	for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++)
		if (shares_page(segment, end))
			return 0;
	return end > start ? end - start : 0;
}

static bool search_object(struct search *search, uint64_t start, bool is_vdso)
{
	Elf64_Phdr segments[MAX_SEGMENTS];
	Elf64_Ehdr header;

	if (memory_read(search->memory, start, &header, sizeof(header)) < 0 ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MAX_SEGMENTS ||
	    memory_read(search->memory, start + header.e_phoff, segments,
			header.e_phnum * sizeof(*segments)) < 0)
		return false;
	uint64_t end = code_end(segments, header.e_phnum);
	/* The vDSO is mapped whole, and debuggers read the section headers that follow its code. */
	uint64_t file_end = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize;
	if (is_vdso && file_end > end)
		end = file_end;
	return end && search_padding(search, start + end);
}

static bool search_objects(struct search *search)
{
	static const uint64_t types[] = { AT_SYSINFO_EHDR, AT_PHDR, AT_BASE };
	Elf64_auxv_t vector[64] = { 0 };

	file_read((char *)vector, sizeof(vector), "/proc/%d/auxv", search->memory->pid);
	for (const uint64_t *type = types; type < types + LENGTH(types); type++)
		for (const Elf64_auxv_t *entry = vector; entry < vector + LENGTH(vector); entry++)
			if (entry->a_type == *type &&
			    search_object(search, page_start(entry->a_un.a_val),
					  *type == AT_SYSINFO_EHDR))
				return true;
	return false;
}

/* /proc forgets a process's mappings before its last thread lets go of the memory. */
static bool is_exiting(pid_t pid)
{
	char text[2];
	ssize_t length = file_read(text, sizeof(text), "/proc/%d/maps", pid);

	return length == 0 || length == -ESRCH;
}

int way_home_find_site(struct way_home_site *site, const struct memory *memory, struct error *err)
{
	struct search search = { .memory = memory, .site = site };

	bool found = maps_read(&search.maps, memory->pid, err) == 0 && search_objects(&search);
	maps_free(&search.maps);
	if (found)
		return 0;
	if (memory_is_gone(memory) || is_exiting(memory->pid))
		return memory_gone(memory, err);
	error_set(err, ENOSPC,
		  "process %d has no %zu spare bytes after its code to load a probe from",
		  memory->pid, sizeof(site->padding));
	error_remedy(err,
		     "restart the program, if whystall was often killed while attaching to it");
	return -ENOSPC;
}

/* Unlike /proc/PID/mem, ptrace can write to code however the kernel is configured. */
static int poke(const struct way_home_site *site, pid_t tid, const struct way_home *from,
		size_t word)
{
	size_t offset = word * sizeof(uint64_t);
	uint64_t value;

	memcpy(&value, (const char *)from + offset, sizeof(value));
	return ptrace(PTRACE_POKETEXT, tid, site->address + offset, value) < 0 ? -errno : 0;
}

/* The first word marks the site as taken, so it is laid last and cleared first. */
int way_home_lay(const struct way_home_site *site, pid_t tid, const struct way_home *way)
{
	int result = 0;

	for (size_t word = WORDS; result == 0 && word-- > 0;)
		result = poke(site, tid, way, word);
	return result;
}

int way_home_clear(const struct way_home_site *site, pid_t tid)
{
	int result = 0;

	for (size_t word = 0; result == 0 && word < WORDS; word++)
		result = poke(site, tid, &site->padding, word);
	return result;
}
