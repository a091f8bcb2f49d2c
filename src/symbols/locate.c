#include "symbols/locate.h"

#include <inttypes.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static bool is_mapped_file(const struct stat *status, const struct mapping *mapping)
{
	/* Btrfs and overlayfs show stat() a made-up device, and may tag the inode's high bits. */
	if (major(status->st_dev) == 0)
		return (uint32_t)status->st_ino == (uint32_t)mapping->inode;
	return status->st_dev == mapping->device && status->st_ino == mapping->inode;
}

static bool keep_if_mapped(struct located *file, const struct mapping *mapping)
{
	if (is_mapped_file(&file->status, mapping))
		return true;
	close(file->handle);
	return false;
}

bool locate_by_name(struct located *file, const struct mapping *mapping)
{
	return locate_path(file, 0, "%s", mapping->path) && keep_if_mapped(file, mapping);
}

bool locate_by_process(struct located *file, pid_t pid, const struct mapping *mapping)
{
	/* Only root may follow the links in map_files. */
	return (locate_path(file, 0, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start,
			    mapping->end) &&
		keep_if_mapped(file, mapping)) ||
	       (locate_path(file, 0, "/proc/%d/root%s", pid, mapping->path) &&
		keep_if_mapped(file, mapping)) ||
	       (locate_path(file, 0, "/proc/%d/exe", pid) && keep_if_mapped(file, mapping));
}
