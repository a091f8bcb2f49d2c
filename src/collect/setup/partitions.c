#include "collect/setup/partitions.h"

#include "base/cpus.h"
#include "base/file.h"
#include "collect/settings.h"

#define TOP "/sys/fs/cgroup"

/* The root cgroup loses the CPUs of every partition, however deep, so no tree need be walked. */
static bool find_reserved(cpu_set_t *reserved)
{
	char kind[64];
	struct error ignored;
	cpu_set_t effective;

	if (!cpus_read(&effective, TOP "/cpuset.cpus.effective") || !CPU_COUNT(&effective) ||
	    cpus_online(reserved, &ignored) < 0)
		return false;
	if (file_read(kind, sizeof(kind), TOP "/cpuset.cpus.partition") < 0) {
		CPU_AND(&effective, &effective, reserved);
		CPU_XOR(reserved, reserved, &effective);
		return true;
	}
	/* The root has no such file, so this is a container's own cgroup. */
	*reserved = effective;
	return strcmp(kind, "root\n") == 0 || strcmp(kind, "isolated\n") == 0;
}

void partitions_describe(struct writer *writer)
{
	cpu_set_t reserved;

	if (!find_reserved(&reserved))
		return;

	char *list = cpus_format(&reserved);
	settings_put(writer, SETTING_PARTITION_CPUS, "%s", list);
	free(list);
}
