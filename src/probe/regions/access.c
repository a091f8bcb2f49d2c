#include "probe/regions/access.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/privilege.h"

ino_t namespace_of(pid_t pid, const char *kind)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/ns/%s", pid, kind);
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

static bool are_apart(pid_t one, pid_t other, const char *kind)
{
	ino_t ones = namespace_of(one, kind), others = namespace_of(other, kind);

	return ones && others && ones != others;
}

static bool outranks_its_user(pid_t pid, const struct credentials *theirs)
{
	const uint64_t modest_caps = 1 << CAP_IPC_LOCK | 1 << CAP_SYS_NICE | 1 << CAP_NET_ADMIN |
				     1 << CAP_NET_RAW | 1 << CAP_NET_BIND_SERVICE;

	for (size_t i = 0; i < LENGTH(theirs->uids); i++)
		if (theirs->uids[i] != theirs->uids[1] || theirs->gids[i] != theirs->gids[1])
			return true;
	return theirs->permitted_caps & ~modest_caps && !are_apart(pid, getpid(), "user");
}

static bool could_gain(pid_t other, pid_t pid, const struct credentials *theirs)
{
	struct credentials its;
	bool is_of_user = false;
	int result = credentials_read(&its, other, other);

	if (result < 0)
		return result != -ENOENT && result != -ESRCH;
	for (size_t i = 0; i < LENGTH(its.uids); i++)
		is_of_user |= its.uids[i] == theirs->uids[1];
	if (!is_of_user || its.uids[1] == 0)
		return false;
	/* In a user namespace of its own, anyone has every capability and can hide a thread. */
	if (namespace_of(other, "user") != namespace_of(pid, "user"))
		return true;

	bool is_equal = memcmp(its.uids, theirs->uids, sizeof(its.uids)) == 0 &&
			memcmp(its.gids, theirs->gids, sizeof(its.gids)) == 0 &&
			!(theirs->permitted_caps & ~its.permitted_caps);
	return !is_equal && !are_apart(other, pid, "ipc");
}

/* A process that could attach the segment and has less than the program does, or 0. */
static pid_t find_lesser(pid_t pid, const struct credentials *theirs)
{
	glob_t folders = { 0 };
	pid_t lesser = 0;

	glob("/proc/[1-9]*", GLOB_NOSORT, NULL, &folders);
	for (size_t i = 0; i < folders.gl_pathc && !lesser; i++) {
		pid_t other = (pid_t)strtol(folders.gl_pathv[i] + strlen("/proc/"), NULL, 10);

		if (other != pid && could_gain(other, pid, theirs))
			lesser = other;
	}
	globfree(&folders);
	return lesser;
}

enum access access_for(pid_t pid, const struct credentials *theirs, struct error *err)
{
	if (!privilege_is_stranger(theirs->uids[1]) || !outranks_its_user(pid, theirs))
		return ACCESS_LASTING;

	pid_t lesser = find_lesser(pid, theirs);
	if (!lesser)
		return ACCESS_UNTIL_ATTACHED;
	error_set(err, EPERM,
		  "process %d has privileges that its user lacks, and while its regions were timed "
		  "process %d of that user could take them",
		  pid, lesser);
	error_remedy(err, "time a function instead, or run the program as a user of its own");
	return ACCESS_REFUSED;
}
