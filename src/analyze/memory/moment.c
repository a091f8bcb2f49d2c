#include "analyze/memory/moment.h"

#include <limits.h>

#include "analyze/report.h"

/* Far above any memory system, even for all the sockets of a machine. */
#define IMPOSSIBLE_BYTES_PER_S 2e13
#define IMPOSSIBLE_UPI_PCT 110
#define IMPOSSIBLE_GHZ 10

void moment_add(struct moment *moment, struct signal_reading new)
{
	array_each(old, &moment->readings) {
		if (strcmp(old->event->name, new.event->name) != 0)
			continue;
		if (old->event == new.event)
			old->per_s += new.per_s;
		else if (isnan(old->per_s))
			*old = new;
		return;
	}
	if (moment->readings.count < MOMENT_MAX_EVENTS)
		*array_push(&moment->readings) = new;
}

/* The sum of a family's readings, or NAN if some are missing. */
static double family_per_s(const struct moment *moment, const struct signal_meaning *family,
			   struct report *report)
{
	double sum = 0;
	unsigned parts = 0;

	array_each(reading, &moment->readings) {
		if (reading->event->meaning.family == family->family) {
			sum += reading->per_s;
			parts++;
		}
	}
	if (parts >= family->parts)
		return sum;
	report_unavailable(report, WHAT_DRAM,
			   "only some of the channels or sub-channels were counted",
			   "count the same event on all of them");
	return NAN;
}

static double signal_per_s(const struct moment *moment, enum signal signal, struct report *report)
{
	unsigned best_family = UINT_MAX;
	double best = NAN;

	array_each(reading, &moment->readings) {
		const struct signal_meaning *meaning = &reading->event->meaning;

		if (meaning->signal != signal || meaning->family >= best_family)
			continue;

		double per_s = family_per_s(moment, meaning, report);
		if (!isnan(per_s)) {
			best = per_s;
			best_family = meaning->family;
		}
	}
	return best;
}

static double if_possible(double value, double limit, const char *what, struct report *report)
{
	if (isnan(value) || value <= limit)
		return value;
	report_unavailable(report, what,
			   "some counts give more than any machine can do, so they are left out",
			   "check that the events are right for this CPU, and that no other tool "
			   "reprograms the counters");
	return NAN;
}

/* How long the CPUs that were read were not idle, in all. */
static double busy_s(const struct moment *moment, double mperf_share)
{
	array_each(reading, &moment->readings)
		if (reading->event->meaning.signal == SIGNAL_TSC)
			return mperf_share * reading->running_s;
	return NAN;
}

struct memory_use moment_use(const struct moment *moment, struct report *report)
{
	double per_s[SIGNAL_COUNT];

	for (enum signal signal = 0; signal < SIGNAL_COUNT; signal++)
		per_s[signal] = signal_per_s(moment, signal, report);
	for (enum signal signal = 0; signal <= SIGNAL_DRAM_BOTH; signal++)
		per_s[signal] =
			if_possible(per_s[signal], IMPOSSIBLE_BYTES_PER_S, WHAT_DRAM, report);

	double sum = per_s[SIGNAL_DRAM_READ] + per_s[SIGNAL_DRAM_WRITE];
	double awake_clocks = per_s[SIGNAL_UPI_CLOCKS] - fmax(per_s[SIGNAL_UPI_ASLEEP], 0);
	double upi_pct = percent(per_s[SIGNAL_UPI_DATA] + per_s[SIGNAL_UPI_CONTROL],
				 UPI_SLOTS_PER_CLOCK * awake_clocks);
	double ghz = per_s[SIGNAL_TSC] / 1e9 * ratio(per_s[SIGNAL_APERF], per_s[SIGNAL_MPERF]);

	return (struct memory_use){
		.read_bytes_per_s = per_s[SIGNAL_DRAM_READ],
		.write_bytes_per_s = per_s[SIGNAL_DRAM_WRITE],
		.total_bytes_per_s = isnan(sum) ? per_s[SIGNAL_DRAM_BOTH] : sum,
		.upi_bytes_per_s =
			if_possible(per_s[SIGNAL_UPI_DATA] * UPI_BYTES_PER_DATA_SLOT,
				    IMPOSSIBLE_BYTES_PER_S, "traffic between sockets", report),
		.upi_pct = if_possible(upi_pct, IMPOSSIBLE_UPI_PCT, "UPI utilisation", report),
		.ghz = if_possible(ghz, IMPOSSIBLE_GHZ, "socket frequency", report),
		.busy_cpus = busy_s(moment, ratio(per_s[SIGNAL_MPERF], per_s[SIGNAL_TSC])) /
			     seconds(moment->span_ns),
	};
}
