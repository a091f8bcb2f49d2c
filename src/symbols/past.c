#include "symbols/past.h"

#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "symbols/shared.h"

#define RECORDED_ID_DIGITS 40
#define MOST_READ 4096
#define SMALLEST_PAGE_BYTES 4096
#define LARGEST_PAGE_BYTES 65536

char *perf_cache_path(const char *build_id, const char *name)
{
	const char *folder = getenv("PERF_BUILDID_DIR");

	return alloc_printf("%s%s/.build-id/%.2s/%s%s%s", folder ?: getenv("HOME") ?: "",
			    folder ? "" : "/.debug", build_id, build_id + strnlen(build_id, 2),
			    *name ? "/" : "", name);
}

bool build_id_is(const char *recorded, const char *actual)
{
	size_t length = strnlen(actual, RECORDED_ID_DIGITS);

	return length && strncmp(recorded, actual, length) == 0 &&
	       !recorded[length + strspn(recorded + length, "0")];
}

struct space *space_new_past(struct symbols *symbols, pid_t pid)
{
	struct space *space = space_new(symbols, pid);

	space->pid = 0;
	return space;
}

static bool is_file(const char *path)
{
	return (path[0] == '/' && path[1] != '/' && strncmp(path, "/anon_hugepage", 14) != 0) ||
	       strcmp(path, "[vdso]") == 0;
}

/* They last as long as the symbols do, so that each is looked for once. */
static struct binary *past_binary(struct symbols *symbols, const struct mapping *mapping,
				  const struct past_file *file)
{
	char *key = alloc_printf("%s %" PRIx64 " %" PRIx64 " %s", file->build_id, mapping->inode,
				 file->inode_generation, mapping->path);
	struct binary **slot = table_get(&symbols->binaries.past, key, strlen(key), sizeof(void *));

	free(key);
	if (!*slot) {
		*slot = binary_new(mapping, symbols_new_id(symbols));
		(*slot)->past = memcpy(alloc_zeroed(1, sizeof(*file)), file, sizeof(*file));
		(*slot)->users = 1;
	}
	return *slot;
}

void space_map_past(struct space *space, const struct mapping *mapping,
		    const struct past_file *file)
{
	struct binary *binary =
		is_file(mapping->path) ? past_binary(space->symbols, mapping, file) : NULL;

	ranges_add(&space->code, (struct range){ mapping->start, mapping->end,
						 mapping->start - mapping->offset, binary });
}

/* Takes over the path. From now on, that is where the binary's bytes are read. */
static struct object *open_as(struct binary *binary, char *path, struct located *file)
{
	free(binary->local_path);
	binary->file.path = binary->local_path = path;
	binary->file.device = file->status.st_dev;
	binary->file.inode = file->status.st_ino;
	binary->found.status = file->status;
	return object_from_file(locate_open(file));
}

static struct object *keep_if_same_build(const struct binary *binary, struct object *object)
{
	if (object && build_id_is(binary->past->build_id, object->build_id))
		return object;
	object_free(object);
	return NULL;
}

/* Takes over the path. */
static struct object *try_build(struct binary *binary, char *path)
{
	struct located file;

	if (locate_path(&file, 0, "%s", path))
		return keep_if_same_build(binary, open_as(binary, path, &file));
	free(path);
	return NULL;
}

/*
 * A debug file keeps the addresses of its code, but not the offsets that mappings go by. They
 * follow from a mapping that is the whole of the only executable segment.
 */
static bool place_code(struct object *debug, const struct mapping *mapping)
{
	GElf_Phdr code = { 0 };
	size_t count = 0;

	array_each(segment, &debug->segments) {
		if (segment->p_flags & PF_X) {
			code = *segment;
			count++;
		}
	}
	for (uint64_t page = SMALLEST_PAGE_BYTES; count == 1 && page <= LARGEST_PAGE_BYTES;
	     page *= 4) {
		uint64_t lead = code.p_vaddr % page;

		if (mapping->end - mapping->start != (lead + code.p_memsz + page - 1) / page * page)
			continue;
		code.p_offset = mapping->offset + lead;
		code.p_filesz = code.p_memsz;
		debug->segments.items[0] = code;
		debug->segments.count = 1;
		return true;
	}
	return false;
}

static struct object *find_debug_file(struct binary *binary, const struct debug_search *search)
{
	struct object *debug = debug_file_by_id(search, binary->past->build_id);

	binary->has_no_code = true;
	if (debug && place_code(debug, &binary->file))
		return debug;
	object_free(debug);
	return NULL;
}

static struct object *find_vdso(struct binary *binary)
{
	struct object *cached = try_build(binary, perf_cache_path(binary->past->build_id, "vdso"));

	if (cached)
		return cached;
	binary->file.inode = 0;
	return keep_if_same_build(binary, binary_own_vdso());
}

/* An old perf's cache has the file where a newer one has its folder. */
static struct object *find_by_build_id(struct binary *binary, const struct debug_search *search)
{
	const char *id = binary->past->build_id;

	if (binary->path[0] == '[')
		return find_vdso(binary);
	return try_build(binary, alloc_string(binary->path)) ?:
	       try_build(binary, perf_cache_path(id, "elf")) ?:
	       try_build(binary, perf_cache_path(id, ""))    ?:
							       find_debug_file(binary, search);
}

/* A rebuilt program often gets the inode of the one before, but not its generation or its age. */
static struct object *find_by_inode(struct binary *binary)
{
	const struct past_file *past = binary->past;
	struct located file;
	long generation = 0;

	if (!binary->file.inode || !locate_by_name(&file, &binary->file))
		return NULL;

	struct object *object = open_as(binary, alloc_string(binary->path), &file);
	if (object && file.status.st_mtime <= past->mapped_before &&
	    (!past->inode_generation || ioctl(object->fd, FS_IOC_GETVERSION, &generation) < 0 ||
	     (uint32_t)generation == (uint32_t)past->inode_generation))
		return object;
	object_free(object);
	return NULL;
}

void past_binary_read(struct binaries *binaries, struct binary *binary, const struct range *range)
{
	const char *id = binary->past->build_id;
	char *cached_debug = perf_cache_path(id, "debug");
	struct debug_search search = { 0, binary->path, &binaries->debuginfod, cached_debug };
	struct object *object = NULL;

	binary->tried = true;
	binary->file.start = range->start;
	binary->file.end = range->end;
	binary->file.offset = range->start - range->origin;
	if (binaries->read_count < MOST_READ)
		object = *id ? find_by_build_id(binary, &search) : find_by_inode(binary);
	if (object) {
		binary->module = module_open(object, &search);
		binaries->read_count++;
	}
	free(cached_debug);
}

void symbols_list_missing(const struct symbols *symbols, missing_files *list)
{
	table_each(binary_pointer, binary, &symbols->binaries.past)
		if ((*binary)->tried && !(*binary)->module)
			*array_push(list) = (struct missing_file){ (*binary)->path,
								   (*binary)->past->build_id[0] };
}
