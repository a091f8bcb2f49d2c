#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <libgen.h>
#include <limits.h>
#include <lzma.h>
#include <stdio.h>
#include <unistd.h>

#include "symbols/locate.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define MAX_CHECKSUMMED_BYTES ((off_t)1 << 30)
#define MAX_EMBEDDED_BYTES ((size_t)128 << 20)

/* The checksum counts only where there is no build id. */
struct wanted {
	const char *build_id;
	uint32_t checksum;
	struct author author; /* of the path that is tried */
};

static const char *sent_folder;

void debug_file_expect_in(const char *folder)
{
	sent_folder = folder;
}

static bool has_checksum(int fd, uint32_t expected)
{
	uint8_t block[1 << 16];
	uint32_t checksum = 0;
	off_t offset = 0;

	for (ssize_t got; (got = pread(fd, block, sizeof(block), offset)) > 0; offset += got) {
		if (offset > MAX_CHECKSUMMED_BYTES)
			return false;
		checksum = lzma_crc32(block, got, checksum);
	}
	return checksum == expected;
}

static bool is_wanted(const struct object *object, const struct wanted *wanted)
{
	GElf_Shdr header;

	/* A link may lead back to the stripped file itself. */
	if (!object_section(object, ".symtab", &header) &&
	    !object_section(object, ".debug_info", &header) &&
	    !object_section(object, ".debug_str", &header))
		return false;
	if (wanted->build_id[0])
		return strcmp(object->build_id, wanted->build_id) == 0;
	return has_checksum(object->fd, wanted->checksum);
}

static struct object *try_descriptor(int fd, const struct wanted *wanted)
{
	struct object *object = fd >= 0 ? object_from_file(fd) : NULL;

	if (object && is_wanted(object, wanted))
		return object;
	object_free(object);
	return NULL;
}

/* Takes over the path. */
static struct object *try_path(const struct debug_search *search, const struct wanted *wanted,
			       char *path)
{
	char *theirs = alloc_printf("/proc/%d/root%s", search->pid, path);
	struct object *object =
		try_descriptor(locate_open_for(wanted->author, theirs), wanted)
			?: try_descriptor(locate_open_for(wanted->author, path), wanted);

	free(theirs);
	free(path);
	return object;
}

static struct object *try_build_id(const struct debug_search *search, const struct wanted *wanted)
{
	const char *id = wanted->build_id;

	if (!id[0])
		return NULL;

	struct object *object = try_path(
		search, wanted, alloc_printf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2));
	return object || !search->cached ? object
					 : try_path(search, wanted, alloc_string(search->cached));
}

static struct wanted named_by(const struct object *object, struct wanted wanted)
{
	struct stat status;

	wanted.author = fstat(object->fd, &status) == 0
				? (struct author){ status.st_uid, status.st_gid }
				: AUTHOR_UNKNOWN;
	return wanted;
}

static struct object *try_link(const struct debug_search *search, struct wanted wanted,
			       const char *link)
{
	char *path = alloc_string(search->path);
	const char *folder = dirname(path);
	struct object *object =
		try_path(search, &wanted, alloc_printf("%s/%s", folder, link))
			?: try_path(search, &wanted, alloc_printf("%s/.debug/%s", folder, link))
			?: try_path(search, &wanted, alloc_printf(DEBUG_FOLDER "%s/%s", folder, link));

	free(path);
	return object;
}

static struct object *try_servers(const struct debug_search *search, const struct wanted *wanted)
{
	return try_descriptor(debuginfod_fetch(search->debuginfod, wanted->build_id), wanted);
}

struct object *debug_file_find(const struct debug_search *search, const struct object *stripped)
{
	struct wanted wanted = { .build_id = stripped->build_id };
	const char *link = dwelf_elf_gnu_debuglink(stripped->elf, &wanted.checksum);
	struct object *object = try_build_id(search, &wanted);

	if (!object && link)
		object = try_link(search, named_by(stripped, wanted), link);
	if (!object && sent_folder && wanted.build_id[0])
		object = try_path(search, &wanted,
				  alloc_printf("%s/%s", sent_folder, wanted.build_id));
	return object ?: try_servers(search, &wanted);
}

struct object *debug_file_by_id(const struct debug_search *search, const char *build_id)
{
	struct wanted wanted = { .build_id = build_id };

	return try_descriptor(locate_open_path(search->path), &wanted) ?: try_build_id(search, &wanted) ?: try_servers(search, &wanted);
}

/* A relative link starts from where the debug file really is, not from its .build-id alias. */
static char *resolve_link(const struct object *debug, const char *link)
{
	char descriptor[32];
	char path[PATH_MAX] = "";

	snprintf(descriptor, sizeof(descriptor), "/proc/self/fd/%d", debug->fd);
	if (link[0] == '/' || readlink(descriptor, path, sizeof(path) - 1) < 0)
		return alloc_string(link);
	return alloc_printf("%s/%s", dirname(path), link);
}

struct object *debug_file_shared(const struct debug_search *search, const struct object *debug,
				 const char *link, const char *build_id)
{
	struct wanted wanted = { .build_id = build_id };
	struct wanted linked = named_by(debug, wanted);
	struct object *object = try_build_id(search, &wanted)
					?: try_path(search, &linked, resolve_link(debug, link));

	return object ?: try_servers(search, &wanted);
}

struct object *debug_file_embedded(const struct object *stripped)
{
	Elf_Data *packed = object_section_data(stripped, ".gnu_debugdata");
	uint64_t decoder_bytes = MAX_EMBEDDED_BYTES;
	size_t consumed = 0;
	size_t size = 0;

	if (!packed)
		return NULL;
	/* Only the pages that get written take up memory. */
	void *bytes = alloc_resize(NULL, 1, MAX_EMBEDDED_BYTES);
	if (lzma_stream_buffer_decode(&decoder_bytes, 0, NULL, packed->d_buf, &consumed,
				      packed->d_size, bytes, &size,
				      MAX_EMBEDDED_BYTES) != LZMA_OK) {
		free(bytes);
		return NULL;
	}
	return object_from_bytes(alloc_resize(bytes, size, 1), size);
}
