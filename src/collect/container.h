/* Which container a process is in, as far as /proc shows it. */
#pragma once

#include <sys/types.h>

struct container_name {
	char text[80]; /* "docker 3f2a9c1b7d4e", "PID namespace 4026532201", or empty */
};

struct container_name container_of(pid_t pid);

/* From the text of /proc/PID/cgroup alone. */
struct container_name container_in_cgroups(const char *cgroups);
