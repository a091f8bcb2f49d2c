#include "collect/cgroup.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

#define ROOT "/sys/fs/cgroup"

static bool lists(char *controllers, const char *controller)
{
	for (const char *name; (name = strsep(&controllers, ","));)
		if (strcmp(name, controller) == 0)
			return true;
	return false;
}

/*
 * The process is outside our cgroup namespace, as in a pod's other container, so our mount has none
 * of its cgroups. Its own mount, if that is another, has its container's at the top.
 */
static void visit_its_own_root(pid_t pid, const char *mount,
			       void (*visit)(void *context, const char *folder), void *context)
{
	char folder[PATH_MAX];
	struct stat theirs, ours;

	snprintf(folder, sizeof(folder), "/proc/%d/root%.64s", pid, mount);
	if (stat(folder, &theirs) == 0 && (stat(mount, &ours) < 0 || ours.st_ino != theirs.st_ino))
		visit(context, folder);
}

void cgroup_each_folder(pid_t pid, const char *controller,
			void (*visit)(void *context, const char *folder), void *context)
{
	char text[2 * PATH_MAX], folder[PATH_MAX], *rest = text, *line;

	if (file_read(text, sizeof(text), "/proc/%d/cgroup", pid) < 0)
		return;
	/* Each line is number:controllers:path, with no controllers in version 2. */
	while ((line = strsep(&rest, "\n"))) {
		strsep(&line, ":");

		char *controllers = strsep(&line, ":");
		if (!line || (*controllers && !lists(controllers, controller)))
			continue;

		size_t mount = snprintf(folder, sizeof(folder), ROOT "%s%s",
					*controllers ? "/" : "", *controllers ? controller : "");
		if (strncmp(line, "/..", strlen("/..")) == 0) {
			visit_its_own_root(pid, folder, visit, context);
			continue;
		}
		snprintf(folder + mount, sizeof(folder) - mount, "%s",
			 strcmp(line, "/") ? line : "");
		for (; strlen(folder) >= mount; *strrchr(folder, '/') = '\0')
			visit(context, folder);
	}
}
