/* What is counted outside the cores. With no PMU there, nothing is opened on a whole CPU. */
#include "base/clock.h"
#include "collect/abilities/survey.h"
#include "collect/io/io.h"
#include "collect/io/place.h"
#include "collect/pmu/pmu.h"
#include "collect/uncore/sockets.h"
#include "hardware/memory/signals.h"

#define BARE_METAL "record on bare metal, with a kernel that knows this CPU"

static const struct error no_dram = { "the kernel offers no PMU of a memory controller",
				      BARE_METAL };
static const struct error no_upi = { "the kernel offers no PMU of a UPI link",
				     "only Xeons with several sockets have one; " BARE_METAL };
static const struct error no_clocks = { "the kernel offers no APERF and MPERF", BARE_METAL };
static const struct error no_io = { "the kernel offers no PMU for I/O that whystall knows",
				    "that takes a Xeon or an EPYC; " BARE_METAL };
static const struct error no_nic = { "no NIC is behind one of the processor's own root ports",
				     "move it to a slot that is wired to the processor" };
static const struct error no_ddio = { "only Xeons count it", "" };
static const struct error no_iommu = { "no NIC's DMA goes through an IOMMU that has counters", "" };

static const struct error *signal_obstacle(const struct dry_run *run, enum signal signal,
					   const char *what, const struct error *otherwise)
{
	return run->signals >> signal & 1 ? NULL : dry_run_obstacle(run, what, otherwise);
}

const struct error *dram_obstacle(const struct dry_run *run)
{
	return signal_obstacle(run, SIGNAL_DRAM_READ, "DRAM bandwidth", &no_dram);
}

static bool has_pmu(const char *kind, const char *event)
{
	pmu_list pmus = {};

	pmus_find(&pmus, kind);

	bool found = pmus.count && (!event || pmu_has_event(pmus.items, event));

	array_free(&pmus);
	return found;
}

static void put_sockets(struct writer *writer, const struct dry_run *run)
{
	struct error why;
	const struct error *refusal = whole_cpus_allowed(&why) < 0 ? &why : NULL;

	ability_put(writer, "socket frequency", "how fast each socket runs, over time",
		    has_pmu("msr", "aperf") ? refusal : &no_clocks);
	ability_put(writer, "DRAM bandwidth", "each socket's reads and writes", dram_obstacle(run));
	ability_put(writer, "UPI traffic", "what crosses between sockets",
		    signal_obstacle(run, SIGNAL_UPI_DATA, "traffic between sockets",
				    refusal && has_pmu(upi_set.pmu, NULL) ? refusal : &no_upi));
}

/* A meter is described before it is opened, so a refusal comes first. */
static const struct error *meter_obstacle(const struct dry_run *run, unsigned kinds,
					  const char *what, const struct error *otherwise)
{
	return dry_run_obstacle(run, what, run->io_meter_kinds & kinds ? NULL : otherwise);
}

static void put_io(struct writer *writer, const struct dry_run *run)
{
	struct io_host host;

	io_host_read(&host, &run->collection.topology);

	const struct error *absence = host.platform && host.pmus.count ? &no_nic : &no_io;
	const struct error *traffic = meter_obstacle(
		run, 1U << IO_METER_PORT | 1U << IO_METER_STACK, "PCIe traffic", absence);

	ability_put(writer, "PCIe traffic", "each NIC's DMA and MMIO", traffic);
	ability_put(writer, "DDIO", "whether packets arrive in the cache, and how long DMA waits",
		    meter_obstacle(run, 1U << IO_METER_SOCKET, "DDIO and DMA latency",
				   traffic ?: &no_ddio));
	ability_put(
		writer, "IOMMU counters", "misses in the translation of DMA",
		meter_obstacle(run, 1U << IO_METER_IOMMU, "IOMMU counters", traffic ?: &no_iommu));
	io_host_free(&host);
}

static void run_source(struct collection *collection, const struct source *source,
		       enum target_kind kind, const struct maze *maze)
{
	struct error ignored;
	void *state = NULL;

	collection->target->kind = kind;
	if (source->open(&state, collection, &ignored) < 0 || !state)
		return;
	if (maze) {
		source->start(state, clock_now_ns());
		maze_stream(maze);
		source->tick(state, clock_now_ns());
	}
	source->close(state);
}

/* With no CPU chosen, none is interrupted for its frequency; the whole system has every NIC. */
void act_platform(struct collection *collection, const struct maze *maze)
{
	run_source(collection, &sockets_source, TARGET_CPUS, maze);
	run_source(collection, &io_source, TARGET_SYSTEM, NULL);
}

void survey_platform(struct writer *writer, const struct dry_run *run)
{
	put_sockets(writer, run);
	put_io(writer, run);
}
