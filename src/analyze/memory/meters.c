#include "analyze/memory/meters.h"

#include "analyze/limits.h"
#include "analyze/memory/moment.h"
#include "analyze/memory/peaks.h"
#include "analyze/topology.h"

#define MOST_SOCKETS 1024 /* as many as CPUs, each of which may stand for one */

struct group {
	char *names;
	bool is_scaled;
	bool is_understood;
	ARRAY(struct signal_source) events;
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

	struct moment moment; /* that is being gathered */
	uint64_t interval_start_ns;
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
	for (size_t i = 0; rest && i < MOMENT_MAX_EVENTS; i++) {
		struct signal_source event = { .index = i, .name = strsep(&rest, "\n") };
		enum signal_match match = signal_of(event.name, model, &event.meaning);

		if (match == MATCH_NEEDS_MODEL)
			report_unavailable(
				report, WHAT_DRAM,
				"what the memory controllers' raw events mean depends on the CPU",
				"name it with --cpu, as in --cpu GenuineIntel-6-6A");
		/* Another tool's clock counts come without the time that they were counted for. */
		if (match == MATCH_FOUND &&
		    !(group->is_scaled && event.meaning.signal >= SIGNAL_APERF))
			*array_push(&group->events) = event;
	}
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
	if (!meter->moment.readings.count)
		return;

	struct memory_use use = moment_use(&meter->moment, report);
	struct means *interval = table_get(&meter->intervals, &meter->interval_start_ns,
					   sizeof(meter->interval_start_ns), sizeof(*interval));

	interval->start_ns = meter->interval_start_ns;
	means_add(interval, &use, seconds(meter->moment.span_ns));
	means_add(&meter->whole, &use, seconds(meter->moment.span_ns));
	times_add(&meter->place.dram_times, memory_dram_pct(&meter->place, use.total_bytes_per_s),
		  meter->moment.span_ns);
	times_add(&meter->place.upi_times, use.upi_pct, meter->moment.span_ns);
	meter->moment.readings.count = 0;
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

static struct meter *meter_at(struct meters *meters, struct report *report, struct meter_site site)
{
	array_each(meter, &meters->all)
		if (meter->site.kind == site.kind && meter->site.id == site.id)
			return meter;
	if (!report_has_room(report, meters->all.count, MOST_SOCKETS, "sockets",
			     "give the counts of one machine, by socket"))
		return NULL;

	struct meter *meter = array_push(&meters->all);
	meter->site = site;
	meter->place.socket = site.id;
	peaks_of_place(report, site.kind, &meter->place);
	return meter;
}

static void add_readings(struct meter *meter, const struct group *group,
			 const struct record *record)
{
	const struct counter_values_record *values = &record->counter_values;
	uint64_t counted_ns = group->is_scaled && values->running_ns ? record_counted_ns(record)
								     : values->running_ns;

	array_each(event, &group->events) {
		double count =
			(double)counts_at(values->values, event->index) * event->meaning.scale;

		moment_add(&meter->moment,
			   (struct signal_reading){ event, per_second(count, counted_ns),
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
		report_unavailable(report, WHAT_DRAM,
				   "the counts come without the time that they took",
				   "give it with --interval SECONDS");
		return;
	}

	struct meter *meter = meter_at(meters, report, site_of(report, values));
	if (!meter)
		return;
	if (meter->moment.time_ns != record->time_ns)
		end_moment(meter, report);
	meter->moment.time_ns = record->time_ns;
	meter->moment.span_ns = record_counted_ns(record);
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
		array_free(&meter->moment.readings);
		table_free(&meter->intervals);
	}
	table_free(&meters->groups);
	array_free(&meters->all);
	free(meters);
}
