/* Tracks of the cores' counters: IPC, top-down and the events that the user asked for. */
#include <inttypes.h>

#include "analyze/buckets/buckets.h"
#include "analyze/cpu/cpu.h"
#include "analyze/report.h"

#define MOST_PLACES 512
/* A node whose buckets' mean is further than this from its own share is no ratio of sums. */
#define ADDS_UP_POINTS 0.02

/* clang-format off */
static const struct measure
	ipc = { "ipc", SUM_RATIO, "", "IPC", "IPC", "IPC", false },
	ghz = { "ghz", SUM_RATIO, "GHz", "frequency", "frequency", "GHz", false },
	llc_misses = { .key = "llc_miss_pct", .sum = SUM_PERCENT },
	branch_misses = { .key = "branch_miss_pct", .sum = SUM_PERCENT },
	place_ipc = { .key = "ipc", .sum = SUM_RATIO },
	node_share = { .key = "share_pct", .sum = SUM_PERCENT },
	node_fit = { .key = "share_pct", .sum = SUM_FIT },
	event_count = { .key = "count", .sum = SUM_TOTAL },
	event_rate = { "per_s", SUM_RATE, "/s", "", "rate", "event", false },

	lost_slots[] = {
	{ "backend_bound", SUM_PERCENT, "%", "top-down", "backend", "backend_bound", false },
	{ "frontend_bound", SUM_PERCENT, "%", "top-down", "frontend", "frontend_bound", false },
	{ "bad_speculation", SUM_PERCENT, "%", "top-down", "bad spec.", "bad_speculation", false },
	};
/* clang-format on */

/* NULL if it was not measured then, or on the other type of core. */
static const struct node *node_in(const struct cpu *cpu, const struct cpu_figures *interval,
				  const char *name)
{
	bool is_same_type = strcmp(interval->core_type ?: "", cpu->whole.core_type ?: "") == 0;

	return is_same_type ? tree_node(&interval->tree, name) : NULL;
}

static bool adds_up(const struct cpu *cpu, const struct node *whole)
{
	double sum = 0, weight = 0;

	array_each(interval, &cpu->intervals) {
		const struct node *node = node_in(cpu, interval, whole->metric->name);

		sum += node ? node->pct * node->weight : 0;
		weight += node ? node->weight : 0;
	}
	return fabs(ratio(sum, weight) - whole->pct) <= ADDS_UP_POINTS;
}

static void add_node(struct track *track, const struct measure *measure, const struct cpu *cpu,
		     const char *name)
{
	array_each(interval, &cpu->intervals) {
		const struct node *node = node_in(cpu, interval, name);

		if (node)
			track_add_mean(track, measure, interval->place.id, node->pct, node->weight);
	}
}

static void add_whole(struct tracks *tracks, const struct cpu *cpu)
{
	struct track *track = track_get(tracks, "cpu");

	track_show(tracks, track, GROUP_PLATFORM, "cores");
	array_each(figures, &cpu->intervals) {
		uint64_t at = figures->place.id;

		track_add_mean(track, &ipc, at, figures->ipc, figures->ipc_weight);
		/* A file may give it without the counts behind it. */
		track_add_mean(track, &ghz, at, figures->ghz,
			       figures->cycles > 0 ? figures->cycles / figures->ghz : 1);
		track_add_mean(track, &llc_misses, at, figures->llc_miss_pct, figures->llc_weight);
		track_add_mean(track, &branch_misses, at, figures->branch_miss_pct,
			       figures->branch_weight);
	}
	for (size_t i = 0; i < LENGTH(lost_slots); i++)
		add_node(track, &lost_slots[i], cpu, lost_slots[i].key);
	array_each(node, &cpu->whole.tree.nodes) {
		const char *name = node->metric->name;

		track = track_get(tracks, "cpu.tree/%s", name);
		track_show(tracks, track, GROUP_PLATFORM, "%s", name);
		add_node(track, adds_up(cpu, node) ? &node_share : &node_fit, cpu, name);
	}
}

static void add_places(struct tracks *tracks, const struct report *report, enum place_kind kind,
		       const char *list)
{
	size_t count = 0;

	array_each(figures, &report->cpu->places) {
		if (figures->place.kind != kind || isnan(figures->ipc) || count++ >= MOST_PLACES)
			continue;

		const struct view *place = table_find(&report->counters->places, &figures->place,
						      sizeof(figures->place));
		struct track *track = track_get(tracks, "cpu.%s/%" PRIu64, list, figures->place.id);

		track_show(tracks, track, GROUP_PLATFORM, "IPC");
		table_each(const struct view, interval, &place->intervals) {
			struct estimate then = cpu_view_ipc(report->counters, interval);

			track_add_mean(track, &place_ipc, interval->place.id, then.value,
				       then.weight);
		}
	}
}

static void add_event(struct tracks *tracks, const struct counters *counters,
		      const struct event_total *total)
{
	struct track *track = track_get(tracks, "counters/%s%s%s", total->event,
					total->core_type ? "/" : "", total->core_type ?: "");

	track_show(tracks, track, GROUP_PLATFORM, "%s%s%s", total->event,
		   total->core_type ? " on " : "", total->core_type ?: "");
	table_each(const struct view, interval, &counters->intervals) {
		const struct tally *tally =
			table_find(&interval->tallies, &total->group->id, sizeof(total->group->id));

		if (!tally)
			continue;

		double count = tally_count(tally, total->index);

		track_add(track, &event_count, interval->place.id, count, 0);
		track_add(track, &event_rate, interval->place.id, count, period_ns(tally->period));
	}
}

static void finish(struct tracks *tracks, const struct report *report)
{
	if (!report->cpu)
		return;
	add_whole(tracks, report->cpu);
	add_places(tracks, report, PLACE_THREAD, "threads");
	add_places(tracks, report, PLACE_CPU, "cpus");
	array_each(total, &report->cpu->events)
		add_event(tracks, report->counters, total);
}

const struct tracker core_tracker = { .finish = finish };
