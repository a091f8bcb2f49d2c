/*
 * The same traffic may be counted several times over: under two names, in two groups, by ordinary
 * and by free-running counters, as reads and writes and as their sum. So a socket's counts are
 * gathered until its time moves on, and then one complete family of events speaks for each signal.
 */
#include "analyze/memory/meters.h"

#include <limits.h>

#include "analyze/memory/peaks.h"
#include "analyze/report.h"
#include "analyze/topology.h"
#include "hardware/memory/signals.h"

#define MOST_SOCKETS 64
#define MOST_EVENTS 512
/* Far above any memory system, even for all the sockets of a machine. */
#define IMPOSSIBLE_BYTES_PER_S 2e13
#define IMPOSSIBLE_UPI_PCT 110
#define IMPOSSIBLE_GHZ 10
#define DRAM "DRAM bandwidth"

struct event {
	size_t index; /* in its group */
	const char *name;
	struct signal_meaning meaning;
};

struct group {
	char *names;
	bool is_scaled;
	bool is_understood;
	ARRAY(struct event) events;
};

struct reading {
	const struct event *event;
	double per_s; /* NAN if it never ran */
	double running_s;
};

struct mean {
	double sum;
	double weight;
};

struct means {
	uint64_t start_ns;
	struct mean read, write, total, upi_bytes, upi_pct, ghz, busy_cpus;
};

struct meter {
	struct meter_site {
		uint64_t kind; /* PLACE_CPU if nothing tells which socket that CPU is on */
		uint64_t id;
	} site;
	struct memory_place place;
	struct means whole;
	struct table intervals; /* of struct means */

	/* The moment that is being gathered. */
	ARRAY(struct reading) readings;
	uint64_t time_ns, span_ns, interval_start_ns;
};

struct meters {
	struct table groups;
	ARRAY(struct meter) all;
};

struct meters *meters_new(void)
{
	return alloc_zeroed(1, sizeof(struct meters));
}

void meters_take_group(struct meters *meters, const struct counter_group_record *record)
{
	struct group *group =
		table_get(&meters->groups, &record->id, sizeof(record->id), sizeof(*group));

	if (group->names)
		return;
	group->names = alloc_string(record->events);
	group->is_scaled = record->flags & COUNTER_GROUP_SCALED;
}

static void understand(struct group *group, struct report *report)
{
	const struct cpu_model *model =
		cpu_model_find(report_setting(report, SETTING_CPU_ID) ?: "");
	char *rest = group->names;

	group->is_understood = true;
	for (size_t i = 0; rest && i < MOST_EVENTS; i++) {
		struct event event = { .index = i, .name = strsep(&rest, "\n") };
		enum signal_match match = signal_of(event.name, model, &event.meaning);

		if (match == MATCH_NEEDS_MODEL)
			report_unavailable(
				report, DRAM,
				"what the memory controllers' raw events mean depends on the CPU",
				"name it with --cpu, as in --cpu GenuineIntel-6-6A");
		/* Another tool's clock counts come without the time that they were counted for. */
		if (match == MATCH_FOUND &&
		    !(group->is_scaled && event.meaning.signal >= SIGNAL_APERF))
			*array_push(&group->events) = event;
	}
}

/* The sum of a family's readings, or NAN if some are missing. */
static double family_per_s(const struct meter *meter, const struct signal_meaning *family,
			   struct report *report)
{
	double sum = 0;
	unsigned parts = 0;

	array_each(reading, &meter->readings) {
		if (reading->event->meaning.family == family->family) {
			sum += reading->per_s;
			parts++;
		}
	}
	if (parts >= family->parts)
		return sum;
	report_unavailable(report, DRAM, "only some of the channels or sub-channels were counted",
			   "count the same event on all of them");
	return NAN;
}

static double signal_per_s(const struct meter *meter, enum signal signal, struct report *report)
{
	unsigned best_family = UINT_MAX;
	double best = NAN;

	array_each(reading, &meter->readings) {
		const struct signal_meaning *meaning = &reading->event->meaning;

		if (meaning->signal != signal || meaning->family >= best_family)
			continue;

		double per_s = family_per_s(meter, meaning, report);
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
static double busy_s(const struct meter *meter, double mperf_share)
{
	array_each(reading, &meter->readings)
		if (reading->event->meaning.signal == SIGNAL_TSC)
			return mperf_share * reading->running_s;
	return NAN;
}

static struct memory_use use_of_moment(const struct meter *meter, struct report *report)
{
	double per_s[SIGNAL_COUNT];

	for (enum signal signal = 0; signal < SIGNAL_COUNT; signal++)
		per_s[signal] = signal_per_s(meter, signal, report);
	for (enum signal signal = 0; signal <= SIGNAL_DRAM_BOTH; signal++)
		per_s[signal] = if_possible(per_s[signal], IMPOSSIBLE_BYTES_PER_S, DRAM, report);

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
		.busy_cpus = busy_s(meter, ratio(per_s[SIGNAL_MPERF], per_s[SIGNAL_TSC])) /
			     seconds(meter->span_ns),
	};
}

static void mean_add(struct mean *mean, double value, double weight)
{
	if (isnan(value))
		return;
	mean->sum += value * weight;
	mean->weight += weight;
}

static double mean_of(struct mean mean)
{
	return ratio(mean.sum, mean.weight);
}

static void means_add(struct means *means, const struct memory_use *use, double span_s)
{
	mean_add(&means->read, use->read_bytes_per_s, span_s);
	mean_add(&means->write, use->write_bytes_per_s, span_s);
	mean_add(&means->total, use->total_bytes_per_s, span_s);
	mean_add(&means->upi_bytes, use->upi_bytes_per_s, span_s);
	mean_add(&means->upi_pct, use->upi_pct, span_s);
	mean_add(&means->ghz, use->ghz, use->busy_cpus * span_s);
	mean_add(&means->busy_cpus, use->busy_cpus, span_s);
}

static struct memory_use use_of_means(const struct means *means)
{
	double sum = mean_of(means->read) + mean_of(means->write);

	return (struct memory_use){
		.start_ns = means->start_ns,
		.read_bytes_per_s = mean_of(means->read),
		.write_bytes_per_s = mean_of(means->write),
		.total_bytes_per_s = isnan(sum) ? mean_of(means->total) : sum,
		.upi_bytes_per_s = mean_of(means->upi_bytes),
		.upi_pct = mean_of(means->upi_pct),
		.ghz = mean_of(means->ghz),
		.busy_cpus = mean_of(means->busy_cpus),
	};
}

static void times_add(struct utilisation_times *times, double pct, uint64_t ns)
{
	if (isnan(pct))
		return;
	times->ns[(size_t)fmin(pct * UTILISATION_STEPS / 100, UTILISATION_STEPS - 1)] += ns;
	times->total_ns += ns;
}

static void end_moment(struct meter *meter, struct report *report)
{
	if (!meter->readings.count)
		return;

	struct memory_use use = use_of_moment(meter, report);
	struct means *interval = table_get(&meter->intervals, &meter->interval_start_ns,
					   sizeof(meter->interval_start_ns), sizeof(*interval));

	interval->start_ns = meter->interval_start_ns;
	means_add(interval, &use, seconds(meter->span_ns));
	means_add(&meter->whole, &use, seconds(meter->span_ns));
	times_add(&meter->place.dram_times, memory_dram_pct(&meter->place, use.total_bytes_per_s),
		  meter->span_ns);
	times_add(&meter->place.upi_times, use.upi_pct, meter->span_ns);
	meter->readings.count = 0;
}

/* What is outside the cores is read on one CPU of each socket, which stands for it. */
static struct meter_site site_of(const struct report *report,
				 const struct counter_values_record *values)
{
	const struct cpu_record *cpu = report_cpu(report, values->place);

	switch (values->place_kind) {
	case PLACE_SOCKET:
		return (struct meter_site){ PLACE_SOCKET, values->place };
	case PLACE_CORE:
		return (struct meter_site){ PLACE_SOCKET, values->place / PLACE_CORES_PER_SOCKET };
	case PLACE_CPU:
		return cpu ? (struct meter_site){ PLACE_SOCKET, cpu->socket }
			   : (struct meter_site){ PLACE_CPU, values->place };
	default:
		return (struct meter_site){ PLACE_ALL, 0 };
	}
}

static struct meter *meter_at(struct meters *meters, const struct report *report,
			      struct meter_site site)
{
	array_each(meter, &meters->all)
		if (meter->site.kind == site.kind && meter->site.id == site.id)
			return meter;
	if (meters->all.count == MOST_SOCKETS)
		return NULL;

	struct meter *meter = array_push(&meters->all);
	meter->site = site;
	meter->place.socket = site.id;
	peaks_of_place(report, site.kind, &meter->place);
	return meter;
}

/* A group's records add up, as for several controllers. Another group's are a repeat. */
static void add_reading(struct meter *meter, struct reading new)
{
	array_each(old, &meter->readings) {
		if (strcmp(old->event->name, new.event->name) != 0)
			continue;
		if (old->event == new.event)
			old->per_s += new.per_s;
		else if (isnan(old->per_s))
			*old = new;
		return;
	}
	if (meter->readings.count < MOST_EVENTS)
		*array_push(&meter->readings) = new;
}

static void add_readings(struct meter *meter, const struct group *group,
			 const struct record *record)
{
	const struct counter_values_record *values = &record->counter_values;
	uint64_t counted_ns =
		group->is_scaled && values->running_ns ? record->span_ns : values->running_ns;

	array_each(event, &group->events) {
		double count =
			(double)counts_at(values->values, event->index) * event->meaning.scale;

		add_reading(meter, (struct reading){ event, per_second(count, counted_ns),
						     seconds(counted_ns) });
	}
}

void meters_take_values(struct meters *meters, struct report *report, const struct record *record)
{
	const struct counter_values_record *values = &record->counter_values;
	struct group *group = table_find(&meters->groups, &values->group, sizeof(values->group));

	if (group && !group->is_understood)
		understand(group, report);
	if (!group || !group->events.count || values->place_kind == PLACE_THREAD)
		return;
	if (!record->span_ns) {
		report_unavailable(report, DRAM, "the counts come without the time that they took",
				   "give it with --interval SECONDS");
		return;
	}

	struct meter *meter = meter_at(meters, report, site_of(report, values));
	if (!meter)
		return;
	if (meter->time_ns != record->time_ns)
		end_moment(meter, report);
	meter->time_ns = record->time_ns;
	meter->span_ns = record->span_ns;
	meter->interval_start_ns = timeline_interval_of(&report->timeline, record);
	add_readings(meter, group, record);
}

static int by_start(const void *a, const void *b)
{
	const struct memory_use *first = a, *second = b;

	return COMPARE(first->start_ns, second->start_ns);
}

static int by_site(const void *a, const void *b)
{
	const struct meter *first = a, *second = b;

	return COMPARE(first->site.id, second->site.id);
}

static void finish_meter(struct meter *meter, struct report *report)
{
	struct memory_place *place = &meter->place;

	end_moment(meter, report);
	place->use = use_of_means(&meter->whole);
	table_each(struct means, interval, &meter->intervals)
		*array_push(&place->series) = use_of_means(interval);
	array_sort(&place->series, by_start);
}

void meters_finish(struct meters *meters, struct report *report)
{
	struct memory *memory = report->memory;

	array_sort(&meters->all, by_site);
	array_each(meter, &meters->all) {
		finish_meter(meter, report);
		if (meter->site.kind == PLACE_CPU)
			meter->place.socket = memory->sockets.count;
		if (!memory_use_is_known(&meter->place.use))
			continue;
		*(meter->site.kind == PLACE_ALL ? &memory->machine : array_push(&memory->sockets)) =
			meter->place;
		meter->place = (struct memory_place){ 0 };
	}
}

void meters_free(struct meters *meters)
{
	table_each(struct group, group, &meters->groups) {
		free(group->names);
		array_free(&group->events);
	}
	array_each(meter, &meters->all) {
		array_free(&meter->place.series);
		array_free(&meter->readings);
		table_free(&meter->intervals);
	}
	table_free(&meters->groups);
	array_free(&meters->all);
	free(meters);
}
