/*
 * Which processes make up one DPDK instance. A primary and its secondaries all map one runtime
 * configuration file, so that tells them in any namespace and under any name. Everything here
 * comes from /proc: no process is stopped or connected to.
 */
#pragma once

#include <limits.h>

#include "collect/proc.h"
#include "recording/process_records.h"

struct instance {
	enum dpdk_role role; /* DPDK_ROLE_UNKNOWN if there is no file, and then so is all else */
	dev_t device;
	uint64_t inode;
	dev_t volume;	       /* tells btrfs subvolumes apart; 0 if the file is out of reach */
	char folder[PATH_MAX]; /* as the process sees it; its base name is the file prefix */
	char version[16];      /* "22.11.1", or empty */
};

/* False until DPDK has started in it, and for ever under --in-memory or --no-shconf. */
bool instance_read(struct instance *instance, pid_t pid);

/* Whether the process belongs to the instance too. */
bool instance_has(const struct instance *instance, pid_t pid);

/* Replaces the list's contents with its members among all the machine's processes. */
void instance_members(const struct instance *instance, pid_list *members);

/* The primary among these processes, or 0. */
pid_t instance_primary(const struct instance *instance, const pid_list *pids);

/* Opens the runtime folder that a member sees, or returns a negative errno. */
int instance_open_folder(const struct instance *instance, pid_t pid);

static inline const char *instance_prefix(const struct instance *instance)
{
	return basename(instance->folder);
}
