#include "collect/container.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/file.h"

#define ID_DIGITS 64
#define SHOWN_DIGITS 12 /* as docker, podman and crictl list them */

/* Kubernetes comes first, since its paths name the runtime too. */
static const struct {
	const char *mark, *name;
} runtimes[] = {
	{ "kubepods", "kubernetes" },
	{ "libpod", "podman" },
	{ "docker", "docker" },
	{ "", "container" },
};

/* The last on the first line that has one, which is the innermost container's. */
static const char *find_id(const char *text)
{
	const char *id = NULL;

	while (*text && !(id && *text == '\n')) {
		size_t digits = strspn(text, "0123456789abcdef");

		if (digits == ID_DIGITS)
			id = text;
		text += digits ?: 1;
	}
	return id;
}

struct container_name container_in_cgroups(const char *cgroups)
{
	static const char lxc_mark[] = "/lxc.payload.";
	const char *id = find_id(cgroups), *lxc = strstr(cgroups, lxc_mark);
	struct container_name name = { "" };
	size_t runtime = 0;

	while (!strstr(cgroups, runtimes[runtime].mark))
		runtime++;
	if (id) {
		snprintf(name.text, sizeof(name.text), "%s %.*s", runtimes[runtime].name,
			 SHOWN_DIGITS, id);
	} else if (lxc) {
		lxc += strlen(lxc_mark);
		snprintf(name.text, sizeof(name.text), "lxc %.*s", (int)strcspn(lxc, "/\n"), lxc);
	}
	return name;
}

struct container_name container_of(pid_t pid)
{
	char cgroups[2 * PATH_MAX], path[32];
	struct container_name name = { "" };
	struct stat theirs, ours;

	if (file_read(cgroups, sizeof(cgroups), "/proc/%d/cgroup", pid) > 0)
		name = container_in_cgroups(cgroups);
	snprintf(path, sizeof(path), "/proc/%d/ns/pid", pid);
	if (!*name.text && stat(path, &theirs) == 0 && stat("/proc/self/ns/pid", &ours) == 0 &&
	    theirs.st_ino != ours.st_ino)
		snprintf(name.text, sizeof(name.text), "PID namespace %lu",
			 (unsigned long)theirs.st_ino);
	return name;
}
