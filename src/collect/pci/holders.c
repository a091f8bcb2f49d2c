#include "collect/pci/holders.h"

#include <glob.h>
#include <limits.h>
#include <unistd.h>

/* A device's file, and the folder of the device in sysfs that lists that file's name. */
static const struct {
	const char *prefix;
	const char *folder;
} kinds[] = {
	{ "/dev/uio", "uio" },
	{ "/dev/infiniband/uverbs", "infiniband_verbs" },
	{ "/dev/vfio/devices/", "vfio-dev" },
};

static bool opens(const struct pci_node *node, const char *file, struct arena *arena)
{
	for (size_t i = 0; i < LENGTH(kinds); i++)
		if (strncmp(file, kinds[i].prefix, strlen(kinds[i].prefix)) == 0)
			return access(arena_printf(arena, PCI_FOLDER "/%s/%s/%s", node->name.text,
						   kinds[i].folder, basename(file)),
				      F_OK) == 0;
	if (strncmp(file, "/dev/vfio/", strlen("/dev/vfio/")) != 0)
		return false;

	/* "/dev/vfio/12" or "/dev/vfio/noiommu-12" is all of group 12. */
	const char *group = strrchr(file, '-') ?: strrchr(file, '/');
	return strcmp(group + 1, pci_read_link(node, "iommu_group", arena)) == 0;
}

bool pci_is_held_by(const struct pci_node *node, pid_t pid)
{
	struct arena arena = { 0 };
	bool is_held = false;
	glob_t found;

	glob(arena_printf(&arena, "/proc/%d/fd/*", pid), GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && !is_held; i++) {
		char file[PATH_MAX] = "";

		is_held = readlink(found.gl_pathv[i], file, sizeof(file) - 1) > 0 &&
			  opens(node, file, &arena);
	}
	globfree(&found);
	arena_free(&arena);
	return is_held;
}
