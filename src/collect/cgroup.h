/* Finding a process's cgroups, under either version of them. */
#pragma once

#include <sys/types.h>

/* Visits the folder of its cgroup for a controller such as "cpu", and those of the ancestors. */
void cgroup_each_folder(pid_t pid, const char *controller,
			void (*visit)(void *context, const char *folder), void *context);
