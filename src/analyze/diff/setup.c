/* What differed in the machine's set-up. A setting that only one side knows is not a difference. */
#include <inttypes.h>
#include <sys/param.h>

#include "analyze/diff/parts.h"
#include "analyze/napi/napi.h"
#include "analyze/nics.h"
#include "analyze/pci/pci.h"
#include "analyze/throughput.h"

struct setting {
	const char *name, *value;
	const char *nic; /* or empty */
	enum lever lever;
	double room;
};

struct settings {
	ARRAY(struct setting) all;
	struct arena *memory;
	const char *nic; /* that is being listed */
	size_t nics;
};

static void put_lever(struct settings *settings, const char *name, const char *value,
		      enum lever lever, double room)
{
	if (value)
		*array_push(&settings->all) =
			(struct setting){ name, value, settings->nic, lever, room };
}

static void put(struct settings *settings, const char *name, const char *value)
{
	put_lever(settings, name, value && *value ? value : NULL, LEVER_OTHER, 0);
}

static void put_number(struct settings *settings, const char *name, uint64_t number,
		       enum lever lever)
{
	if (number)
		put_lever(settings, name, arena_printf(settings->memory, "%" PRIu64, number), lever,
			  lever == LEVER_CACHE ? -(double)number : (double)number);
}

static void put_link(struct settings *settings, const struct pcie_link *link)
{
	if (link->gen)
		put_lever(settings, "PCIe link",
			  arena_printf(settings->memory, "gen%ux%u", link->gen, link->width),
			  LEVER_PCIE, ldexp(link->width, (int)link->gen));
}

static void put_options(struct settings *settings, const char *options)
{
	char *rest, *lines = arena_string(settings->memory, options);

	for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		const char *name = strsep(&line, "=");

		if (strcmp(name, "rx_cqe_compress") != 0 && strcmp(name, "rxq_cqe_comp_en") != 0)
			put(settings, name, line);
	}
}

static void put_device(struct settings *settings, const struct pci_device *device)
{
	put_link(settings, &device->link);
	put_number(settings, "MPS", device->is.mps, LEVER_PCIE);
	put_number(settings, "MRRS", device->is.mrrs, LEVER_PCIE);
	put(settings, "IOMMU", iommu_mode_name(device->iommu));
	if (device->socket >= 0)
		put(settings, "socket", arena_printf(settings->memory, "%d", device->socket));
}

static void put_nic(struct settings *settings, const struct report *report, const struct nic *nic)
{
	const struct nic_record *is = &nic->setup;
	double compresses = nic_compresses(nic);

	put(settings, "driver", is->driver);
	put(settings, "firmware", is->firmware);
	if (!isnan(compresses))
		put_lever(settings, "CQE compression", compresses ? "on" : "off", LEVER_PCIE,
			  compresses);
	if (is->speed_bits_per_s)
		put_lever(settings, "link speed",
			  arena_string(settings->memory,
				       units_scaled((double)is->speed_bits_per_s, "b/s").text),
			  LEVER_LINK, (double)is->speed_bits_per_s);
	put_number(settings, "Rx queues", is->rx_queues ?: nic->queues.count, LEVER_CORES);
	put_number(settings, "Rx ring", is->rx_ring, LEVER_CACHE);
	put_number(settings, "Tx ring", is->tx_ring, LEVER_OTHER);
	put_number(settings, "MTU", is->mtu, LEVER_OTHER);
	put(settings, "interrupts' CPUs", is->cpus);
	if (is->flags & NIC_HAS_PAUSE)
		put(settings, "pause frames",
		    arena_printf(settings->memory, "rx %s, tx %s",
				 is->flags & NIC_PAUSE_RX ? "on" : "off",
				 is->flags & NIC_PAUSE_TX ? "on" : "off"));
	if (is->flags & NIC_HAS_COALESCING)
		put(settings, "Rx coalescing",
		    is->flags & NIC_ADAPTIVE_RX
			    ? "adaptive"
			    : arena_printf(settings->memory, "%" PRIu64 " us, %" PRIu64 " frames",
					   is->rx_coalesce_us, is->rx_coalesce_frames));
	put_options(settings, is->options);
	if (pci_device_of(report, nic))
		put_device(settings, pci_device_of(report, nic));
}

static void put_nics(struct settings *settings, const struct report *report)
{
	if (report->nics)
		array_each(nic, &report->nics->all) {
			settings->nic = (*nic)->setup.name;
			settings->nics++;
			put_nic(settings, report, *nic);
		}
	if (report->pci)
		array_each(device, &report->pci->devices) {
			settings->nic = (*device)->is.address;
			if (!(*device)->nic && ((*device)->is_used || pci_is_nic(*device)))
				put_device(settings, *device);
		}
	settings->nic = "";
}

/* These differ between like runs, or describe the files and not the machine. */
static bool is_incidental(const char *name)
{
	static const char *const starts[] = { SETTING_RUN_TITLE, SETTING_TSC_HZ, SETTING_CGROUP,
					      SETTING_LOCKED_BYTES };

	for (size_t i = 0; i < LENGTH(starts); i++)
		if (strncmp(name, starts[i], strlen(starts[i])) == 0)
			return true;
	return false;
}

static void put_machine(struct settings *settings, const struct report *report)
{
	struct pcie_link link = { 0 };
	struct error ignored;

	put(settings, "host", report->machine.hostname);
	put(settings, "kernel", report->machine.kernel);
	put(settings, "CPU", report->machine.cpu_model);
	put(settings, "online CPUs", report->machine.online_cpus);
	table_each(struct setting_record, setting, &report->settings) {
		if (strcmp(setting->name, SETTING_PCIE_LINK) != 0) {
			if (!is_incidental(setting->name))
				put(settings, setting->name,
				    *setting->value ? setting->value : "none");
		} else if (pcie_link_parse(&link, setting->value, &ignored) == 0) {
			put_link(settings, &link);
		}
	}
}

static void put_program(struct settings *settings, const struct report *report)
{
	const struct dpdk_program *program = table_first(&report->dpdk.programs);
	const struct sampling *sampling = &report->sampling;

	if (report->dpdk.pollers.count || (report->napi && report->napi->serving_cpus))
		put_number(settings, "cores", working_cores(report), LEVER_CORES);
	if (report->run.target_kind != TARGET_IMPORT || sampling->event)
		put_lever(settings, "sampling",
			  !sampling->event
				  ? "off"
				  : arena_printf(settings->memory, "%s%s", sampling->event,
						 sampling->includes_kernel ? "" : ", user only"),
			  LEVER_MEASURING, 0);
	if (report->run.target_kind == TARGET_IMPORT)
		return;
	put(settings, "command", report->run.command);
	put(settings, "DPDK", program ? program->version : NULL);
	put_lever(settings, "whystall", report->run.version, LEVER_MEASURING, 0);
	put_lever(settings, "probes", report->probes.count ? "on" : "off", LEVER_MEASURING, 0);
}

static struct settings settings_of(struct diff *diff, enum when when)
{
	const struct report *report = diff->sides[when].report;
	struct settings settings = { .memory = &diff->memory, .nic = "" };

	put_program(&settings, report);
	put_machine(&settings, report);
	put_nics(&settings, report);
	return settings;
}

/* A side's only NIC is the other side's only one, whatever each calls it. */
static const struct setting *match(const struct settings *among, const struct setting *wanted,
				   bool one_nic)
{
	const struct setting *renamed = NULL;

	array_each(setting, &among->all) {
		if (strcmp(setting->name, wanted->name) != 0)
			continue;
		if (strcmp(setting->nic, wanted->nic) == 0)
			return setting;
		if (one_nic && !renamed && *setting->nic && *wanted->nic)
			renamed = setting;
	}
	return renamed;
}

void setup_compare(struct diff *diff)
{
	struct settings before = settings_of(diff, BEFORE), after = settings_of(diff, AFTER);

	array_each(now, &after.all) {
		const struct setting *then =
			match(&before, now, before.nics == 1 && after.nics == 1);

		diff->settings_compared += then != NULL;
		if (then && strcmp(then->value, now->value) != 0)
			*array_push(&diff->setup) = (struct setup_change){
				.name = now->name,
				.subject = now->nic,
				.values = { then->value, now->value },
				.lever = now->lever,
				.roomier = now->room > then->room ? AFTER : BEFORE,
			};
	}
	array_free(&before.all);
	array_free(&after.all);
}
