#include "collect/io/io.h"

#include <errno.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "collect/io/place.h"
#include "collect/io/probes.h"
#include "collect/pci/source.h"
#include "collect/settings.h"

#define LLC_FOLDER "/sys/devices/system/cpu/cpu%d/cache/index3"
#define BYTES_PER_KIB 1024
#define TRAFFIC "PCIe traffic"
#define IOMMU "IOMMU counters"
#define DDIO "DDIO and DMA latency"

struct io_source {
	struct collection *collection;
	struct io_host host;
	struct pci_tree tree;
	struct table seen; /* the addresses and meters that have been dealt with */
	probe_list probes;
	uint64_t last_ns;
};

static bool is_new(struct io_source *io, const char *name)
{
	bool *seen = table_get(&io->seen, name, strlen(name), sizeof(*seen));
	bool was_seen = *seen;

	*seen = true;
	return !was_seen;
}

static bool describe_meter(struct io_source *io, struct io_meter_record meter)
{
	if (!is_new(io, meter.name))
		return false;
	writer_put(io->collection->writer, &(struct record){ .type = RECORD_IO_METER,
							     .time_ns = clock_now_ns(),
							     .io_meter = meter });
	return true;
}

static void count_on(struct io_source *io, const char *what, const char *meter,
		     const struct io_set *sets, const char *more_terms, const box_list *boxes)
{
	struct error err;

	if (io_probes_add(&io->probes, meter, sets, more_terms, boxes, &err) < 0)
		source_unavailable(io->collection, what, 0, &err);
}

static const box_list *only(box_list *list, struct box *box)
{
	*list = (box_list){ box, 1, 1 };
	return list;
}

/* A socket of -1 stands for all. */
static box_list boxes_of(const struct io_source *io, const pmu_list *pmus, int socket)
{
	box_list boxes = { 0 };

	array_each(pmu, pmus)
		array_each(cpu, &io->host.topology->cpus)
			if (CPU_ISSET(cpu->cpu, &pmu->cpus) &&
			    (socket < 0 || (int)cpu->socket == socket))
				*array_push(&boxes) = (struct box){ pmu, (int)cpu->cpu };
	return boxes;
}

static void watch_port(struct io_source *io, struct box box, const struct io_place *place,
		       const char *root_port)
{
	const struct io_platform *platform = io->host.platform;
	uint64_t socket = io_host_socket(&io->host, box.cpu);
	char name[64], stack[64] = "", masks[64];
	box_list list;

	if (*place->iommu && !*place->iommu_pmu)
		snprintf(stack, sizeof(stack), "socket %d, stack %d", (int)socket, box.pmu->index);
	if (*stack &&
	    describe_meter(io, (struct io_meter_record){ .name = stack, .kind = IO_METER_IOMMU }))
		count_on(io, IOMMU, stack, platform->stack_sets, "", only(&list, &box));

	io_name_port(name, sizeof(name), (int)socket, box.pmu->index, place->part);
	snprintf(masks, sizeof(masks), ",ch_mask=%u,fc_mask=7", 1U << place->part);
	if (describe_meter(io, (struct io_meter_record){ name, IO_METER_PORT, 0, socket + 1,
							 place->part + 1, root_port, stack }))
		count_on(io, TRAFFIC, name, platform->port_sets, masks, only(&list, &box));
}

static void watch_moderators(struct io_source *io, struct box box)
{
	int socket = io_host_socket(&io->host, box.cpu);
	char name[64], event[32];
	box_list list;

	for (unsigned i = 0; i < io->host.platform->moderators; i++) {
		snprintf(name, sizeof(name), "socket %d, I/O moderator %u", socket, i);
		snprintf(event, sizeof(event), ",event=%#x", io_moderator_event(i));
		if (describe_meter(io, (struct io_meter_record){ .name = name,
								 .kind = IO_METER_STACK,
								 .flags = IO_WHOLE_LINES,
								 .socket_plus_one = socket + 1 }))
			count_on(io, TRAFFIC, name, io_moderator_sets, event, only(&list, &box));
	}
}

/* Counts wherever the device might be. */
static void watch_candidates(struct io_source *io, const struct io_place *place)
{
	box_list boxes = boxes_of(io, &io->host.pmus, place->socket);

	array_each(box, &boxes) {
		if (io->host.platform->moderators)
			watch_moderators(io, *box);
		else
			watch_port(io, *box, place, "");
	}
	array_free(&boxes);
}

static void count_on_kind(struct io_source *io, const char *meter, const char *kind,
			  const struct io_set *sets, int socket)
{
	pmu_list pmus = { 0 };

	pmus_find(&pmus, kind);

	box_list boxes = boxes_of(io, &pmus, socket);

	count_on(io, socket < 0 ? IOMMU : DDIO, meter, sets, "", &boxes);
	array_free(&boxes);
	array_free(&pmus);
}

static void watch_socket(struct io_source *io, int socket)
{
	const struct io_platform *platform = io->host.platform;
	struct writer *writer = io->collection->writer;
	int cpu = (int)io->host.topology->cpus.items[0].cpu;
	char name[32], size[32];
	long ways;

	snprintf(name, sizeof(name), "socket %d", socket);
	if (!describe_meter(io, (struct io_meter_record){ .name = name,
							  .kind = IO_METER_SOCKET,
							  .socket_plus_one = socket + 1 }))
		return;
	count_on_kind(io, name, "uncore_cha", platform->cache_sets, socket);
	count_on_kind(io, name, "uncore_irp", platform->queue_sets, socket);
	if (file_read(size, sizeof(size), LLC_FOLDER "/size", cpu) > 0 &&
	    file_read_number(&ways, LLC_FOLDER "/ways_of_associativity", cpu) == 0) {
		settings_put(writer, SETTING_LLC_BYTES, "%ld",
			     strtol(size, NULL, 10) * BYTES_PER_KIB);
		settings_put(writer, SETTING_LLC_WAYS, "%ld", ways);
	}
}

static void watch_iommu(struct io_source *io, const char *pmu)
{
	if (describe_meter(io, (struct io_meter_record){ .name = pmu, .kind = IO_METER_IOMMU }))
		count_on_kind(io, pmu, pmu, strstr(pmu, "amd") ? io_amd_iommu_sets : io_vtd_sets,
			      -1);
}

/* Where there are no counters at all, that has been said already. */
static void explain_absence(struct io_source *io, const struct pci_node *node)
{
	pmu_list cores = { 0 };
	struct error why;

	if (!io->host.platform) {
		error_set(&why, ENODEV, "whystall knows no I/O counters on this CPU");
	} else if (!io->host.pmus.count) {
		error_set(&why, ENODEV, "the kernel offers no PMU for I/O");
		error_remedy(&why, "record on bare metal, with a kernel that knows this CPU");
	} else {
		error_set(&why, ENODEV, "%s is not behind one of the processor's own root ports",
			  node->name.text);
	}
	pmus_find_core(&cores);
	if (cores.count)
		source_unavailable(io->collection, TRAFFIC, 0, &why);
	array_free(&cores);
}

static void watch_device(struct io_source *io, const struct pci_node *node)
{
	struct io_place place = io_place_of(&io->host, &io->tree, node);

	io_place_describe(&place, node, io->collection->writer);
	if (*place.iommu_pmu)
		watch_iommu(io, place.iommu_pmu);
	if (place.reach == IO_REACH_NONE) {
		explain_absence(io, node);
		return;
	}
	if (place.stack)
		watch_port(io, (struct box){ place.stack, place.cpu }, &place,
			   node->top->name.text);
	else
		watch_candidates(io, &place);
	array_each(cpu, &io->host.topology->cpus)
		if (io->host.platform->cache_sets &&
		    (place.socket < 0 || (int)cpu->socket == place.socket))
			watch_socket(io, (int)cpu->socket);
}

static void watch_address(struct io_source *io, const char *address)
{
	const struct pci_node *node = pci_tree_find(&io->tree, address);

	if (node && is_new(io, node->name.text))
		watch_device(io, node);
}

/* Interfaces and DPDK's ports can appear at any time. */
static void watch_new_devices(struct io_source *io)
{
	table_each(struct pci_wanted, wanted, &io->collection->pci_wanted)
		watch_address(io, wanted->name.text);
}

static void watch_other_nics(struct io_source *io)
{
	array_each(node, &io->tree.nodes) {
		if (!pci_class_is_nic(node->class) || !is_new(io, node->name.text))
			continue;
		pci_describe_nic(&io->tree, node, 0, io->collection->writer);
		watch_device(io, node);
	}
}

static int io_open(void **state, struct collection *collection,
		   struct error *err __attribute__((unused)))
{
	struct io_source *io = alloc_zeroed(1, sizeof(*io));

	io->collection = collection;
	io_host_read(&io->host, &collection->topology);
	pci_tree_read(&io->tree);
	watch_new_devices(io);
	if (collection->target->kind == TARGET_SYSTEM && io->host.pmus.count)
		watch_other_nics(io);
	*state = io;
	return 0;
}

static void io_start(void *state, uint64_t now_ns)
{
	struct io_source *io = state;

	io_probes_read(&io->probes, NULL, now_ns, 0);
	io->last_ns = now_ns;
}

static void io_tick(void *state, uint64_t now_ns)
{
	struct io_source *io = state;

	io_probes_read(&io->probes, io->collection->writer, now_ns, now_ns - io->last_ns);
	io_probes_rotate(&io->probes);
	io->last_ns = now_ns;
	watch_new_devices(io);
}

static void io_close(void *state)
{
	struct io_source *io = state;

	io_probes_close(&io->probes);
	table_free(&io->seen);
	pci_tree_free(&io->tree);
	io_host_free(&io->host);
	free(io);
}

const struct source io_source = {
	.open = io_open,
	.start = io_start,
	.tick = io_tick,
	.close = io_close,
};
