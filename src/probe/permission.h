/* Who may trace whom. The kernel says only "no"; this works out why. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* The lines of /proc/PID/task/TID/status that decide it. */
struct credentials {
	uid_t uids[3]; /* real, effective and saved */
	gid_t gids[3];
	uint64_t permitted_caps;
	uint64_t effective_caps;
	pid_t tracer;
	int seccomp_mode;
	bool has_ended;
	bool dumpable; /* known only for a process that is not root's */
};

int credentials_read(struct credentials *credentials, pid_t pid, pid_t tid);
bool credentials_can(const struct credentials *credentials, int capability);

/* Says why we were not allowed to trace this thread, and what would help. Returns -EPERM. */
int permission_explain(pid_t pid, pid_t tid, struct error *err);

/* The same, from the facts. yama_scope is 0 on a kernel without Yama. */
int permission_judge(const struct credentials *ours, const struct credentials *theirs,
		     long yama_scope, pid_t pid, struct error *err);
