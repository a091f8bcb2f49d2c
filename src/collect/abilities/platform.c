/* What is counted outside the cores. With no PMU there, nothing is opened on a whole CPU. */
#include "base/clock.h"
#include "collect/abilities/survey.h"
#include "collect/pmu/pmu.h"
#include "collect/uncore/sockets.h"
#include "hardware/memory/signals.h"

#define BARE_METAL "record on bare metal, with a kernel that knows this CPU"

static const struct error no_dram = { "the kernel offers no PMU of a memory controller",
				      BARE_METAL };
static const struct error no_upi = { "the kernel offers no PMU of a UPI link",
				     "only Xeons with several sockets have one; " BARE_METAL };
static const struct error no_clocks = { "the kernel offers no APERF and MPERF", BARE_METAL };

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

/* With no CPU chosen, none is interrupted for its frequency. */
void act_platform(struct collection *collection, const struct maze *maze)
{
	run_source(collection, &sockets_source, TARGET_CPUS, maze);
}

void survey_platform(struct writer *writer, const struct dry_run *run)
{
	put_sockets(writer, run);
}
