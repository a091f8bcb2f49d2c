#include "symbols/maps.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/privilege.h"

static bool parse_line(char *line, struct mapping *mapping)
{
	char flags[5];
	unsigned major, minor;
	int path_start;

	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4c %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping->start, &mapping->end, flags, &mapping->offset, &major, &minor,
		   &mapping->inode, &path_start) != 7)
		return false;
	mapping->device = makedev(major, minor);
	mapping->protection = (flags[0] == 'r' ? PROT_READ : 0) |
			      (flags[1] == 'w' ? PROT_WRITE : 0) |
			      (flags[2] == 'x' ? PROT_EXEC : 0);
	mapping->path = line + path_start;
	return true;
}

int maps_read(struct maps *maps, pid_t pid, struct error *err)
{
	char path[32];
	char *line = NULL;
	size_t capacity = 0;
	struct mapping mapping;

	maps_free(maps);
	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	FILE *file = fopen(path, "re");
	if (!file) {
		int result = error_errno(err, "cannot read the memory map of process %d", pid);

		if (result == -EACCES) {
			error_remedy(err, "run as the process's owner or as root");
			privilege_advise(err, CAP_SYS_PTRACE);
		}
		return result;
	}
	while (getline(&line, &capacity, file) > 0) {
		if (!parse_line(line, &mapping))
			continue;
		mapping.path = arena_string(&maps->paths, mapping.path);
		*array_push(&maps->list) = mapping;
	}
	free(line);
	fclose(file);
	return 0;
}

void maps_free(struct maps *maps)
{
	array_free(&maps->list);
	arena_free(&maps->paths);
}

static int compare_address(const void *address, const void *item)
{
	const struct mapping *mapping = item;
	uint64_t at = *(const uint64_t *)address;

	return (at >= mapping->end) - (at < mapping->start);
}

const struct mapping *maps_at(const struct maps *maps, uint64_t address)
{
	return maps->list.count ? bsearch(&address, maps->list.items, maps->list.count,
					  sizeof(*maps->list.items), compare_address)
				: NULL;
}

const struct mapping *maps_library(const struct maps *maps, const char *prefix)
{
	array_each(mapping, &maps->list) {
		if ((mapping->protection & PROT_EXEC) &&
		    strncmp(basename(mapping->path), prefix, strlen(prefix)) == 0)
			return mapping;
	}
	return NULL;
}

bool maps_is_program(const struct mapping *mapping, pid_t pid)
{
	char link[32];
	char path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	return readlink(link, path, sizeof(path) - 1) > 0 && strcmp(mapping->path, path) == 0;
}

char *maps_own_program(void)
{
	struct maps maps = { 0 };
	struct error ignored;

	maps_read(&maps, getpid(), &ignored);

	const struct mapping *code = maps_at(&maps, (uintptr_t)maps_own_program);
	char *path = code ? alloc_string(code->path) : NULL;

	maps_free(&maps);
	return path;
}
