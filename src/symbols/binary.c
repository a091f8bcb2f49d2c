#include "symbols/binary.h"

#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <unistd.h>

#include "symbols/memory.h"

#define MAX_HELD_HANDLES 256
#define MAX_STUB_BYTES (UINT64_C(1) << 20)
#define DELETED " (deleted)"
#define STUB_PREFIX "/memfd:whystall"

static bool is_vdso(const struct mapping *mapping)
{
	/* A 32-bit process has a different one. */
	return strcmp(mapping->path, "[vdso]") == 0 && mapping->start > UINT32_MAX;
}

static bool is_our_stub(const struct mapping *mapping)
{
	return strncmp(mapping->path, STUB_PREFIX, strlen(STUB_PREFIX)) == 0;
}

static bool is_same_version(const struct stat *a, const struct stat *b)
{
	return a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
	       a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static char *path_when_mapped(const char *path)
{
	size_t length = strlen(path);

	if (length > strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0)
		length -= strlen(DELETED);
	return alloc_printf("%.*s", (int)length, path);
}

struct binary *binary_new(const struct mapping *mapping, uint64_t id)
{
	struct binary *binary = alloc_zeroed(1, sizeof(*binary));

	binary->id = id;
	binary->path = path_when_mapped(mapping->path);
	binary->file = *mapping;
	binary->file.path = binary->path;
	binary->found.handle = -1;
	return binary;
}

static void take_slot(struct binary **slot, struct binary *binary)
{
	if (*slot)
		(*slot)->slot = NULL;
	*slot = binary;
	binary->slot = slot;
}

static struct binary **slot_for(struct binaries *binaries, const struct mapping *mapping)
{
	char *key = alloc_printf("%" PRIx64 " %" PRIx64 " %s", (uint64_t)mapping->device,
				 mapping->inode, mapping->path);
	struct binary **slot = table_get(&binaries->by_identity, key, strlen(key), sizeof(void *));

	free(key);
	return slot;
}

struct binary *binary_get(struct binaries *binaries, pid_t pid, const struct mapping *mapping,
			  uint64_t id)
{
	if (!mapping->inode && !is_vdso(mapping))
		return NULL;

	struct binary **slot = slot_for(binaries, mapping);
	struct located file;
	bool by_name = mapping->inode && locate_by_name(&file, mapping);
	bool found = by_name || (mapping->inode && locate_by_process(&file, pid, mapping));

	/* A rebuilt program often gets the inode of the one before. */
	if (!*slot || (found && !is_same_version(&file.status, &(*slot)->found.status)))
		take_slot(slot, binary_new(mapping, id));

	struct binary *binary = *slot;
	binary->users++;
	if (!found)
		return binary;
	binary->found.status = file.status;
	/* What only the process leads to must be held now, or it is lost when the process ends. */
	if (by_name || binary->tried || binary->found.handle >= 0 ||
	    binaries->held_handles == MAX_HELD_HANDLES) {
		close(file.handle);
	} else {
		binary->found.handle = file.handle;
		binaries->held_handles++;
	}
	return binary;
}

static void drop_handle(struct binaries *binaries, struct binary *binary)
{
	binary->found.handle = -1;
	binaries->held_handles--;
}

void binary_release(struct binaries *binaries, struct binary *binary)
{
	if (!binary || --binary->users > 0)
		return;
	if (binary->slot)
		table_remove(&binaries->by_identity, binary->slot);
	if (binary->found.handle >= 0) {
		close(binary->found.handle);
		drop_handle(binaries, binary);
	}
	module_close(binary->module);
	free(binary->past);
	free(binary->local_path);
	free(binary->path);
	free(binary);
}

/* Ours is the same as the target's, and is there even when the target has gone. */
struct object *binary_own_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return object_from_bytes(memcpy(alloc_zeroed(1, size), header, size), size);
}

static struct object *open_from_memory(pid_t pid, const struct mapping *mapping)
{
	size_t size = MIN(mapping->end - mapping->start, MAX_STUB_BYTES);
	void *bytes = alloc_zeroed(1, size);

	if (memory_read(pid, mapping->start, bytes, size))
		return object_from_bytes(bytes, size);
	free(bytes);
	return NULL;
}

static struct object *open_object(struct binaries *binaries, struct binary *binary, pid_t pid)
{
	const struct mapping *mapping = &binary->file;
	struct located file = binary->found;

	if (!mapping->inode)
		return binary_own_vdso();
	if (file.handle >= 0) {
		drop_handle(binaries, binary);
	} else if (!locate_by_name(&file, mapping) && !locate_by_process(&file, pid, mapping)) {
		return is_our_stub(mapping) ? open_from_memory(pid, mapping) : NULL;
	} else if (!is_same_version(&file.status, &binary->found.status)) {
		close(file.handle);
		return NULL;
	}
	return object_from_file(locate_open(&file));
}

static void keep(struct binaries *binaries, struct binary *binary)
{
	struct binary **oldest = &binaries->kept[binaries->read_count++ % BINARIES_KEPT];

	binary->users++;
	binary_release(binaries, *oldest);
	*oldest = binary;
}

void binary_read(struct binaries *binaries, struct binary *binary, pid_t pid, uint64_t start,
		 uint64_t end)
{
	struct debug_search search = { pid, binary->path, .debuginfod = &binaries->debuginfod };

	binary->tried = true;
	binary->file.start = start;
	binary->file.end = end;

	struct object *object = open_object(binaries, binary, pid);
	if (!object)
		return;
	binary->module = module_open(object, &search);
	keep(binaries, binary);
}

bool binary_read_bytes(const struct binary *binary, pid_t pid, uint64_t offset, void *bytes,
		       size_t size)
{
	struct located file;

	if (binary->has_no_code)
		return false;
	if (!binary->file.inode)
		return memory_read(getpid(), getauxval(AT_SYSINFO_EHDR) + offset, bytes, size);
	if (!locate_by_name(&file, &binary->file) && !locate_by_process(&file, pid, &binary->file))
		return false;

	int fd = locate_open(&file);
	if (fd < 0)
		return false;

	bool whole = is_same_version(&file.status, &binary->found.status) &&
		     pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;

	close(fd);
	return whole;
}

void binaries_free(struct binaries *binaries)
{
	for (size_t i = 0; i < BINARIES_KEPT; i++)
		binary_release(binaries, binaries->kept[i]);
	table_each(binary_pointer, binary, &binaries->past)
		binary_release(binaries, *binary);
	table_free(&binaries->past);
	table_free(&binaries->by_identity);
	debuginfod_close(&binaries->debuginfod);
}
