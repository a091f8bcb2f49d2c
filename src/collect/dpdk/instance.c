#include "collect/dpdk/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/located.h"
#include "symbols/maps.h"

#define CONFIG_NAME "config"
#define CONFIG_MAGIC 19820526 /* RTE_MAGIC, which the primary writes once it is ready */
#define DELETED " (deleted)"

/* The start of struct rte_mem_config, the same from 19.11 to 26.07. */
struct config_header {
	uint32_t magic;
	uint32_t version;
};

/* The path is RUNTIME/dpdk/PREFIX/config. A secondary maps it read-only until it is let in. */
static bool is_config(const struct mapping *mapping)
{
	const char *name = basename(mapping->path);
	const char *prefix = name - 1;

	if (!(mapping->protection & PROT_WRITE) || name == mapping->path ||
	    (strcmp(name, CONFIG_NAME) != 0 && strcmp(name, CONFIG_NAME DELETED) != 0))
		return false;
	while (prefix > mapping->path && prefix[-1] != '/')
		prefix--;
	/* A container may have the folder mounted anywhere, but must still call it this. */
	return prefix - mapping->path >= (ptrdiff_t)strlen("/dpdk/") &&
	       strncmp(prefix - strlen("/dpdk/"), "/dpdk/", strlen("/dpdk/")) == 0;
}

static bool locate_config(struct located *config, int folder, const struct instance *instance)
{
	if (folder < 0 || !locate_path(config, O_NOFOLLOW, "/proc/self/fd/%d/" CONFIG_NAME, folder))
		return false;
	if (config->status.st_ino == instance->inode)
		return true;
	close(config->handle);
	return false;
}

int instance_open_folder(const struct instance *instance, pid_t pid)
{
	/* The second is for a process in a chroot, whose paths /proc gives from our root. */
	const pid_t viewers[] = { pid, getpid() };
	struct located config;

	for (size_t i = 0; i < LENGTH(viewers); i++) {
		int folder = proc_open_path(viewers[i], instance->folder);

		if (locate_config(&config, folder, instance)) {
			close(config.handle);
			return folder;
		}
		if (folder >= 0)
			close(folder);
	}
	return -ENOENT;
}

static void read_file(struct instance *instance, pid_t pid)
{
	int folder = instance_open_folder(instance, pid), file = -1;
	struct config_header header;
	struct located config;

	if (locate_config(&config, folder, instance)) {
		instance->volume = config.status.st_dev;
		file = locate_open(&config);
	}
	if (file >= 0 && pread(file, &header, sizeof(header), 0) == sizeof(header) &&
	    header.magic == CONFIG_MAGIC)
		snprintf(instance->version, sizeof(instance->version), "%u.%02u.%u",
			 header.version >> 24, header.version >> 16 & 0xff,
			 header.version >> 8 & 0xff);
	if (file >= 0)
		close(file);
	if (folder >= 0)
		close(folder);
}

/* Sets all but the role. *is_up says whether DPDK has got as far as its memory zones. */
static bool identify(struct instance *instance, pid_t pid, bool *is_up)
{
	struct maps maps = { 0 };
	struct error ignored;

	*instance = (struct instance){ 0 };
	*is_up = false;
	maps_read(&maps, pid, &ignored);
	array_each(mapping, &maps.list) {
		*is_up |= strstr(mapping->path, "/fbarray_memzone") != NULL;
		if (!is_config(mapping))
			continue;
		instance->device = mapping->device;
		instance->inode = mapping->inode;
		snprintf(instance->folder, sizeof(instance->folder), "%.*s",
			 (int)(basename(mapping->path) - mapping->path - 1), mapping->path);
	}
	maps_free(&maps);
	if (instance->inode)
		read_file(instance, pid);
	return instance->inode != 0;
}

static bool is_config_file(void *context, const char *link, const struct stat *status)
{
	const struct instance *instance = context;

	return S_ISREG(status->st_mode) && status->st_ino == instance->inode &&
	       strncmp(link, instance->folder, strlen(instance->folder)) == 0;
}

bool instance_read(struct instance *instance, pid_t pid)
{
	bool is_up;

	if (!identify(instance, pid, &is_up) || !is_up) {
		*instance = (struct instance){ 0 };
		return false;
	}
	/* The primary keeps the file open for its lock. A secondary has closed it by now. */
	instance->role = proc_holds(pid, is_config_file, instance) ? DPDK_PRIMARY : DPDK_SECONDARY;
	return true;
}

static bool is_same(const struct instance *a, const struct instance *b)
{
	return a->device == b->device && a->inode == b->inode &&
	       (!a->volume || !b->volume || a->volume == b->volume);
}

bool instance_has(const struct instance *instance, pid_t pid)
{
	struct instance other;
	bool is_up;

	return identify(&other, pid, &is_up) && is_same(instance, &other);
}

void instance_members(const struct instance *instance, pid_list *members)
{
	struct proc_stat stat;
	size_t kept = 0;

	proc_processes(members);
	/* DPDK always starts threads of its own, which spares reading most processes' mappings. */
	array_each(pid, members)
		if (proc_stat(*pid, 0, &stat) == 0 && stat.threads > 1 &&
		    instance_has(instance, *pid))
			members->items[kept++] = *pid;
	members->count = kept;
}

pid_t instance_primary(const struct instance *instance, const pid_list *pids)
{
	uint64_t first_ns = UINT64_MAX;
	struct instance other;
	struct proc_stat stat;
	pid_t primary = 0;

	/* What a primary forks has the file open too, and is younger. */
	array_each(pid, pids) {
		if (proc_stat(*pid, 0, &stat) < 0 || stat.start_ns >= first_ns ||
		    !instance_read(&other, *pid) || other.role != DPDK_PRIMARY ||
		    !is_same(instance, &other))
			continue;
		primary = *pid;
		first_ns = stat.start_ns;
	}
	return primary;
}
