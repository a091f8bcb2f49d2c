#include "probe/permission.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"
#include "base/privilege.h"

enum {
	YAMA_DESCENDANTS_ONLY = 1,
	YAMA_ADMIN_ONLY,
	YAMA_NOBODY
};

/* The status file lists every supplementary group and every CPU. */
#define STATUS_BYTES 32768

static const char *field_or_empty(const char *status, const char *name)
{
	const char *field = file_field(status, name);

	return field ? field : "";
}

static void read_ids(const char *field, unsigned ids[3])
{
	char *end;

	for (int i = 0; i < 3; i++, field = end)
		ids[i] = strtoul(field, &end, 10);
}

int credentials_read(struct credentials *credentials, pid_t pid, pid_t tid)
{
	char status[STATUS_BYTES];
	char path[64];
	struct stat file;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/status", pid, tid);
	ssize_t length = file_read(status, sizeof(status), "%s", path);
	if (length < 0)
		return (int)length;
	if (length == sizeof(status) - 1)
		return -EOVERFLOW;
	*credentials = (struct credentials){
		.permitted_caps = strtoull(field_or_empty(status, "CapPrm"), NULL, 16),
		.effective_caps = strtoull(field_or_empty(status, "CapEff"), NULL, 16),
		.has_ended = strspn(field_or_empty(status, "State"), "ZX") > 0,
		.tracer = strtol(field_or_empty(status, "TracerPid"), NULL, 10),
		.seccomp_mode = strtol(field_or_empty(status, "Seccomp"), NULL, 10),
	};
	read_ids(field_or_empty(status, "Uid"), credentials->uids);
	read_ids(field_or_empty(status, "Gid"), credentials->gids);
	/* The files of a process that is not dumpable belong to root. */
	credentials->dumpable = stat(path, &file) == 0 && file.st_uid == credentials->uids[1];
	return 0;
}

bool credentials_can(const struct credentials *credentials, int capability)
{
	return credentials->effective_caps >> capability & 1;
}

static bool is_same_user(const struct credentials *ours, const struct credentials *theirs)
{
	for (size_t i = 0; i < LENGTH(theirs->uids); i++)
		if (theirs->uids[i] != ours->uids[0] || theirs->gids[i] != ours->gids[0])
			return false;
	return true;
}

static int deny(struct error *err, pid_t pid, const char *cause, const char *remedy)
{
	error_set(err, EPERM, "ptrace of process %d is denied: %s", pid, cause);
	error_remedy(err, "%s", remedy);
	return -EPERM;
}

int permission_judge(const struct credentials *ours, const struct credentials *theirs,
		     long yama_scope, pid_t pid, struct error *err)
{
	const char *get_privilege = ours->uids[1] == 0
					    ? "give whystall CAP_SYS_PTRACE, which this root lacks"
					    : "run as root, or with CAP_SYS_PTRACE";
	bool privileged = credentials_can(ours, CAP_SYS_PTRACE);
	char cause[64];

	if (yama_scope >= YAMA_NOBODY)
		return deny(err, pid, "kernel.yama.ptrace_scope is 3",
			    "boot with a lower kernel.yama.ptrace_scope");
	if (!privileged && !is_same_user(ours, theirs))
		return deny(err, pid, "it runs as another user or group", get_privilege);
	if (!privileged && theirs->permitted_caps & ~ours->effective_caps)
		return deny(err, pid, "it has capabilities that whystall lacks", get_privilege);
	if (!privileged && !theirs->dumpable)
		return deny(err, pid, "it is not dumpable", get_privilege);
	if (theirs->tracer) {
		snprintf(cause, sizeof(cause), "process %d is tracing it already", theirs->tracer);
		return deny(err, pid, cause, "detach that debugger or tracer first");
	}
	if (!privileged && yama_scope == YAMA_ADMIN_ONLY)
		return deny(err, pid, "kernel.yama.ptrace_scope is 2", get_privilege);
	if (!privileged && yama_scope == YAMA_DESCENDANTS_ONLY)
		return deny(err, pid, "kernel.yama.ptrace_scope is 1",
			    "let whystall launch the program, run as root, or run "
			    "sysctl kernel.yama.ptrace_scope=0");
	return deny(err, pid, "a security module, a seccomp filter or a namespace forbids it",
		    "see the audit log, or run as root outside the container");
}

int permission_explain(pid_t pid, pid_t tid, struct error *err)
{
	struct credentials ours;
	struct credentials theirs;
	long yama_scope = 0;

	if (credentials_read(&ours, getpid(), getpid()) < 0 ||
	    credentials_read(&theirs, pid, tid) < 0)
		return deny(err, pid, "its status cannot be read", "run as root");
	/* The kernel refuses a thread that has just died in the same words. */
	if (theirs.has_ended)
		return error_set(err, ESRCH, "thread %d of process %d has ended", tid, pid);
	file_read_number(&yama_scope, "/proc/sys/kernel/yama/ptrace_scope");
	permission_judge(&ours, &theirs, yama_scope, pid, err);
	if (yama_scope < YAMA_NOBODY && !theirs.tracer)
		privilege_advise(err, CAP_SYS_PTRACE);
	return -EPERM;
}
