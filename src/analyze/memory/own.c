#include "analyze/memory/own.h"

#include "analyze/cpu/evaluate.h"
#include "analyze/report.h"
#include "hardware/memory/signals.h"

#define OWN_READS "own_dram_read_bytes"
#define OWN_REMOTE_READS "own_remote_dram_bytes"

/* The best first. Misses leave out what is prefetched, which for streams is nearly all. */
static const struct estimator {
	const char *metric;
	const char *event;
	const char *label;
} estimators[] = {
	{ OWN_READS, NULL, "the cores' reads from DRAM" },
	{ NULL, "llc-load-misses", "last-level cache misses" },
	{ NULL, "cache-misses", "last-level cache misses" },
};

static double bytes_per_s(const struct counters *counters, const struct view *view,
			  const struct estimator *estimator)
{
	struct scope scope = { counters, view, view_main_core_type(view) };
	double bytes = NAN;

	if (estimator->event) {
		bytes = LINE_BYTES * scope_count(scope, estimator->event).value;
	} else {
		const struct metric *metric = catalog_metric(counters->catalog, estimator->metric);

		if (metric)
			bytes = scope_metric(scope, metric).value;
	}
	return per_second(bytes, period_ns(view->period));
}

static struct memory_use *interval_at(struct memory_place *machine, uint64_t start_ns)
{
	size_t index = 0;

	while (index < machine->series.count && machine->series.items[index].start_ns < start_ns)
		index++;
	if (index == machine->series.count || machine->series.items[index].start_ns != start_ns) {
		(void)array_push(&machine->series);
		memmove(&machine->series.items[index + 1], &machine->series.items[index],
			(machine->series.count - 1 - index) * sizeof(struct memory_use));
		machine->series.items[index] = memory_use_unknown(start_ns);
	}
	return &machine->series.items[index];
}

static void estimate(struct memory *memory, const struct counters *counters)
{
	for (size_t i = 0; i < LENGTH(estimators) && !memory->estimated_from; i++) {
		double whole = bytes_per_s(counters, &counters->whole, &estimators[i]);

		/* A virtual PMU may count nothing at all. */
		if (!(whole > 0))
			continue;
		memory->estimated_from = estimators[i].label;
		memory->machine.use.read_bytes_per_s = whole;
		table_each(struct view, view, &counters->intervals)
			interval_at(&memory->machine, view->place.id)->read_bytes_per_s =
				bytes_per_s(counters, view, &estimators[i]);
	}
}

/* Cores do not see their writes reach DRAM, so the program is taken to write as the machine does.
 */
static void count_copies(struct memory *memory)
{
	const struct memory_use *all = &memory->machine.use;
	double used = all->total_bytes_per_s;
	double share = ratio(memory->own_read_bytes_per_s, all->read_bytes_per_s);

	memory->copies_of_whole_load = isnan(share);
	if (memory->estimated_from)
		used = memory->own_read_bytes_per_s;

	double copies =
		floor(ratio(memory->machine.peak_bytes_per_s - used, used * fmin(share, 1)));
	memory->more_copies = copies < 0 ? 0 : copies;
}

void own_share_finish(struct report *report)
{
	struct memory *memory = report->memory;
	const struct counters *counters = report->counters;

	memory->own_read_bytes_per_s = NAN;
	if (counters) {
		double own = bytes_per_s(counters, &counters->whole, &estimators[0]);
		double remote_pct = percent(counters_metric(report, OWN_REMOTE_READS),
					    counters_metric(report, OWN_READS));

		memory->own_read_bytes_per_s = own > 0 ? own : NAN;
		memory->remote_is_counted = !isnan(remote_pct) && memory->processes.count;
		if (memory->remote_is_counted)
			memory->remote_pct = fmin(remote_pct, 100);
		if (!memory_use_has_dram(&memory->machine.use))
			estimate(memory, counters);
	}
	count_copies(memory);
}
