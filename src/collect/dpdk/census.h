/* The machine's DPDK programs, from /proc alone. Nothing is stopped, written or connected to. */
#pragma once

#include "collect/container.h"
#include "collect/dpdk/instance.h"
#include "recording/writer.h"

/* Text that is not known is empty. */
struct census_entry {
	pid_t pid;
	char *command;
	enum dpdk_role role;
	pid_t primary; /* of a secondary; 0 if it cannot be seen */
	char version[16];
	char *file_prefix;
	struct container_name container;
};

/* In order of process id. A zeroed census is empty. */
typedef ARRAY(struct census_entry) census;

bool census_runs_dpdk(pid_t pid);

/* Replaces the contents. */
void census_take(census *programs);
void census_free(census *programs);

/* Takes one, and puts a process and a dpdk_program record for each entry. */
void census_describe(struct writer *writer);

/* The release that an ABI version belongs to, from a name such as librte_eal.so.23.0. */
bool census_release_of(const char *library, char *release, size_t size);
