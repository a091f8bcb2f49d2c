#include "collect/memory/buffer.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "collect/cgroup.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define HUGE_PAGE_BYTES (2 * MIB)

/* As multiples of the caches, and for when those are small or unknown. */
#define WANTED_CACHES 6
#define LEAST_CACHES 2
#define WANTED_BYTES (512 * MIB)
#define LEAST_BYTES_PER_CPU MIB
#define LEAST_BYTES (64 * MIB)
/* Only this part of what is free is taken, so that nothing else has to give way. */
#define SHARE_OF_FREE 2

#define CACHE_FILE "/sys/devices/system/cpu/cpu%" PRIu64 "/cache/index%d/%s"

/* Each cache is counted at the first CPU that shares it. */
static uint64_t cache_bytes(const struct topology *topology, uint64_t node)
{
	uint64_t bytes = 0;
	char text[64];

	array_each(cpu, &topology->cpus) {
		for (int index = 0; cpu->node == node; index++) {
			if (file_read(text, sizeof(text), CACHE_FILE, cpu->cpu, index,
				      "shared_cpu_list") <= 0)
				break;

			uint64_t first = strtoull(text, NULL, 10);
			if (first == cpu->cpu &&
			    file_read(text, sizeof(text), CACHE_FILE, cpu->cpu, index, "size") > 0)
				bytes += KIB * strtoull(text, NULL, 10);
		}
	}
	return bytes;
}

static void limit_by_cgroup(void *context, const char *folder)
{
	uint64_t *bytes = context;
	static const char *const files[][2] = {
		{ "memory.max", "memory.current" },
		{ "memory.high", "memory.current" },
		{ "memory.limit_in_bytes", "memory.usage_in_bytes" },
	};

	for (size_t i = 0; i < LENGTH(files); i++) {
		char stat[8192];
		long limit, used;

		if (file_read_number(&limit, "%s/%s", folder, files[i][0]) < 0 ||
		    file_read_number(&used, "%s/%s", folder, files[i][1]) < 0)
			continue;
		if (file_read(stat, sizeof(stat), "%s/memory.stat", folder) > 0)
			used -= (long)file_number_after(stat, "\ninactive_file ");
		*bytes = MIN(*bytes, (uint64_t)MAX(limit - MAX(used, 0), 0));
	}
}

/* Pages of files that nobody has read lately count as free. */
static uint64_t free_bytes(uint64_t node)
{
	uint64_t kib = UINT64_MAX / KIB;
	char text[4096];

	if (file_read(text, sizeof(text), "/proc/meminfo") > 0)
		file_field_number(text, "MemAvailable", &kib);
	if (file_read(text, sizeof(text), "/sys/devices/system/node/node%" PRIu64 "/meminfo",
		      node) > 0)
		kib = MIN(kib, file_number_after(text, " MemFree:") +
				       file_number_after(text, " Inactive(file):"));

	uint64_t bytes = kib * KIB;
	cgroup_each_folder(getpid(), "memory", limit_by_cgroup, &bytes);
	return bytes;
}

/* It overrides a policy such as numactl's. Where it is refused, the first touch decides. */
static void prefer_node(const struct buffer *buffer, uint64_t node)
{
	cpu_set_t nodes;

	CPU_ZERO(&nodes);
	CPU_SET(node, &nodes);
	syscall(SYS_mbind, buffer->start, buffer->bytes, MPOL_PREFERRED, &nodes, CPU_SETSIZE, 0);
}

int buffer_map(struct buffer *buffer, const struct topology *topology, uint64_t node,
	       struct error *err)
{
	uint64_t caches = cache_bytes(topology, node), spare = free_bytes(node);
	uint64_t least = MAX(MAX(LEAST_CACHES * caches, LEAST_BYTES),
			     topology->cpus.count * LEAST_BYTES_PER_CPU);
	uint64_t bytes =
		MIN(MAX(MAX(WANTED_CACHES * caches, WANTED_BYTES), least), spare / SHARE_OF_FREE);

	if (bytes < least) {
		error_set(err, ENOMEM,
			  "measuring node %" PRIu64 " takes %s of free memory, and there is %s",
			  node, units_scaled((double)least * SHARE_OF_FREE, "B").text,
			  units_scaled((double)spare, "B").text);
		error_remedy(err, "free some, or raise the cgroup's limit");
		return -ENOMEM;
	}
	buffer->bytes = bytes / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
	buffer->start = mmap(NULL, buffer->bytes, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (buffer->start == MAP_FAILED)
		return error_errno(err, "cannot map %s to measure with",
				   units_scaled((double)bytes, "B").text);
	madvise(buffer->start, buffer->bytes, MADV_HUGEPAGE);
	prefer_node(buffer, node);
	return 0;
}

void buffer_unmap(struct buffer *buffer)
{
	munmap(buffer->start, buffer->bytes);
}
