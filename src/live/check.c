#include "live/check.h"

#include "base/cpus.h"
#include "collect/abilities/abilities.h"
#include "collect/dpdk/census.h"
#include "collect/io/place.h"
#include "collect/machine.h"
#include "collect/memory/residence.h"
#include "collect/nic/setup.h"
#include "collect/pci/holders.h"
#include "live/glance.h"
#include "remote/stream.h"

static void put(struct writer *writer, struct record record)
{
	record.time_ns = clock_now_ns();
	writer_put(writer, &record);
}

static void describe_thread(pid_t pid, pid_t tid, struct writer *writer)
{
	struct proc_stat stat;
	cpu_set_t allowed;

	if (proc_stat(pid, tid, &stat) < 0 || sched_getaffinity(tid, sizeof(allowed), &allowed) < 0)
		return;

	char *cpus = cpus_format(&allowed);
	put(writer, (struct record){ .type = RECORD_THREAD, .thread = { tid, pid, stat.name } });
	put(writer, (struct record){ .type = RECORD_AFFINITY, .affinity = { tid, cpus } });
	free(cpus);
}

static void describe_process(pid_t pid, const struct pci_tree *tree, struct writer *writer)
{
	pid_list tids = { 0 };

	proc_threads(pid, &tids);
	array_each(tid, &tids)
		describe_thread(pid, *tid, writer);
	array_free(&tids);
	residence_describe(writer, pid, proc_live_thread(pid));
	array_each(node, &tree->nodes)
		if (pci_class_is_nic(node->class) && pci_is_held_by(node, pid))
			pci_describe_nic(tree, node, PCI_WATCHED, writer);
}

static int describe_interface(const char *label, pid_t pid, const struct pci_tree *tree,
			      struct writer *writer, struct error *err)
{
	struct interface interface;
	int rc = interface_open(&interface, label, pid, err) ?: interface_require(&interface, err);
	const struct pci_node *node = pci_tree_find(tree, interface.pci_address);

	if (rc == 0)
		nic_describe(&interface, writer);
	if (rc == 0 && node)
		pci_describe_nic(tree, node, PCI_WATCHED, writer);
	else if (rc == 0)
		put(writer, (struct record){ .type = RECORD_UNAVAILABLE,
					     .unavailable = { label, 0, "it is not a PCI device",
							      "name the interface beneath it" } });
	interface_close(&interface);
	return rc;
}

static int describe_devices(const struct check_options *options, struct writer *writer,
			    struct error *err)
{
	struct pci_tree tree;
	int rc = 0;

	pci_tree_read(&tree);
	if (!options->nics.count) {
		nics_describe_machine(writer);
		pci_survey_nics(&tree, writer);
	}
	array_each(label, &options->nics)
		rc = rc ?: describe_interface(*label, options->pid, &tree, writer, err);
	if (options->pid)
		describe_process(options->pid, &tree, writer);
	pci_tree_free(&tree);
	return rc;
}

static int require_process(pid_t pid, struct error *err)
{
	struct target target;
	int rc = target_init(&target, TARGET_PROCESS, pid, NULL, err);

	target_free(&target);
	return rc;
}

static int describe(void *context, struct writer *writer, struct error *err)
{
	const struct check_options *options = context;
	struct topology topology;
	int rc = options->pid ? require_process(options->pid, err) : 0;

	if (rc < 0)
		return rc;
	put(writer, (struct record){ .type = RECORD_RUN, .run.target_kind = TARGET_SYSTEM });
	machine_describe(writer, clock_now_ns());
	topology_read(&topology);
	topology_describe(&topology, writer);
	io_describe_nics(&topology, writer);
	glance_describe(options, &topology, writer);
	topology_free(&topology);
	rc = describe_devices(options, writer, err);
	if (!options->pid && !options->nics.count)
		census_describe(writer);
	if (rc == 0)
		abilities_describe(writer, options->self_test);
	put(writer, (struct record){ .type = RECORD_END });
	return rc;
}

int check_machine(struct reader **out, struct check_options *options, struct error *err)
{
	return record_in_memory(out, "the machine's description", describe, options, err);
}

int check_stream(int fd, struct check_options *options, struct error *err)
{
	return stream_records(fd, describe, options, err);
}
