#include "analyze/io/meters.h"

#include <inttypes.h>
#include <stdio.h>

#include "analyze/report.h"
#include "base/histogram.h"

#define BYTES_SUFFIX " bytes"

static struct io_meters *meters_of(struct report *report)
{
	if (!report->io) {
		report->io = alloc_zeroed(1, sizeof(*report->io));
		report->io->meters = alloc_zeroed(1, sizeof(*report->io->meters));
	}
	return report->io->meters;
}

static struct io_meter *meter_named(const struct io_meters *meters, const char *name)
{
	return table_find(&meters->by_name, name, strlen(name));
}

struct io_meter *io_meter_find(const struct io_meters *meters, const char *name)
{
	struct io_meter *meter = meter_named(meters, name);

	return meter && meter->total.known ? meter : NULL;
}

/* Descriptions repeat, so a text is copied only when it changes. */
static const char *keep(struct report *report, const char *kept, const char *text)
{
	return kept && strcmp(kept, text) == 0 ? kept : arena_string(&report->strings, text);
}

static void describe_meter(struct report *report, struct io_meter_record record)
{
	struct table *meters = &meters_of(report)->by_name;

	if (!*record.name || table_count(meters) == IO_MOST_METERS)
		return;

	struct io_meter *meter =
		table_get(meters, record.name, strlen(record.name), sizeof(*meter));

	record.name = keep(report, meter->is.name, record.name);
	record.address = keep(report, meter->is.address, record.address);
	record.iommu_meter = keep(report, meter->is.iommu_meter, record.iommu_meter);
	meter->is = record;
}

static void describe_device(struct report *report, struct io_device_record record)
{
	struct table *devices = &meters_of(report)->devices;

	if (!*record.address || table_count(devices) == IO_MOST_METERS)
		return;

	struct io_device_record *kept =
		table_get(devices, record.address, strlen(record.address), sizeof(*kept));

	record.address = keep(report, kept->address, record.address);
	record.meter = keep(report, kept->meter, record.meter);
	record.iommu_meter = keep(report, kept->iommu_meter, record.iommu_meter);
	record.name = keep(report, kept->name, record.name);
	*kept = record;
}

struct io_rates io_rates_of(const struct io_sums *sums)
{
	struct io_rates rates = { .start_ns = sums->start_ns, .link_pct = NAN };
	double *per_s = rates.per_s;

	for (size_t i = 0; i < IO_QUANTITIES; i++)
		per_s[i] = per_second(sums->counts[i], sums->ns[i]);
	memcpy(rates.counted_ns, sums->ns, sizeof(rates.counted_ns));
	if (isnan(per_s[IO_IOTLB_LOOKUPS]))
		per_s[IO_IOTLB_LOOKUPS] = per_s[IO_IOTLB_HITS] + per_s[IO_IOTLB_MISSES];
	if (isnan(per_s[IO_IOTLB_MISSES]) && !isnan(per_s[IO_IOTLB_LOOKUPS] + per_s[IO_IOTLB_HITS]))
		per_s[IO_IOTLB_MISSES] = fmax(per_s[IO_IOTLB_LOOKUPS] - per_s[IO_IOTLB_HITS], 0);
	return rates;
}

struct pcie_cost io_rates_cost(const struct io_rates *rates, const struct pcie_link *link)
{
	const struct {
		enum pcie_operation operation;
		enum io_quantity bytes, transactions;
		double most_bytes;
	} kinds[] = {
		{ PCIE_DMA_WRITE, IO_WRITE_BYTES, IO_WRITES, link->mps },
		{ PCIE_DMA_READ, IO_READ_BYTES, IO_READS, link->mrrs },
		{ PCIE_MMIO_WRITE, IO_MMIO_WRITE_BYTES, IO_MMIO_WRITES, IO_LINE_BYTES },
		{ PCIE_MMIO_READ, IO_MMIO_READ_BYTES, IO_MMIO_READS, IO_LINE_BYTES },
	};
	struct pcie_cost cost = { 0 };

	for (size_t i = 0; i < LENGTH(kinds); i++) {
		double bytes = rates->per_s[kinds[i].bytes];
		double each =
			fmin(bytes / rates->per_s[kinds[i].transactions], kinds[i].most_bytes);

		if (bytes > 0)
			pcie_cost_add(&cost, link,
				      (struct pcie_transfer){ kinds[i].operation, each, false },
				      bytes / each);
	}
	return cost;
}

/* The link is not known yet, but it changes the cost little. */
static void end_tick(struct io_meter *meter)
{
	static const struct pcie_link usual = { .mps = PCIE_USUAL_MPS, .mrrs = PCIE_USUAL_MRRS };
	double ns = fmin(meter->tick.ns[IO_WRITE_BYTES], (double)INT64_MAX);

	if (ns > 0) {
		struct io_rates rates = io_rates_of(&meter->tick);
		struct pcie_cost cost = io_rates_cost(&rates, &usual);
		double bytes = pcie_flow_bytes(&cost.flows[pcie_busier_direction(&cost)]);

		*array_slot(&meter->ns_by_load, histogram_bucket((uint64_t)fmin(
							bytes / LOAD_UNIT_BYTES, UINT32_MAX))) +=
			(uint64_t)ns;
	}
	meter->tick = (struct io_sums){ 0 };
}

static bool counts_has(const struct io_counts_record *counts, size_t quantity)
{
	return counts->known >> quantity & 1;
}

static void add_sums(struct io_sums *sums, const struct io_counts_record *counts)
{
	for (size_t i = 0; i < IO_QUANTITIES; i++) {
		if (!counts_has(counts, i))
			continue;
		sums->known |= UINT64_C(1) << i;
		sums->counts[i] += (double)counts_at(counts->values, i);
		sums->ns[i] += (double)counts->enabled_ns;
	}
}

/* A broken PMU has been seen to give every event the same count. */
static bool is_possible(const struct io_counts_record *counts)
{
	uint64_t written = counts_at(counts->values, IO_WRITE_BYTES);
	bool all_equal = written > UINT16_MAX;

	for (size_t i = 0; i < IO_QUANTITIES; i++) {
		uint64_t value = counts_at(counts->values, i);

		if (!io_is_possible(i, per_second(value, counts->enabled_ns)))
			return false;
		all_equal &= !io_is_bytes(i) || value == written;
	}
	return !all_equal;
}

static void add_counts(struct report *report, struct io_meter *meter, const struct record *record,
		       const struct io_counts_record *counts)
{
	if (!meter)
		return;
	if (!is_possible(counts)) {
		meter->was_impossible = true;
		return;
	}
	if (meter->tick.start_ns != record->time_ns)
		end_tick(meter);
	meter->tick.start_ns = record->time_ns;
	add_sums(&meter->tick, counts);
	add_sums(&meter->total, counts);
	add_sums(series_at(&meter->series, &report->timeline, record), counts);
	if (counts_has(counts, IO_WRITE_BYTES))
		meter->running_ns += (double)counts->running_ns;
}

static int number_after(const char *text, const char *prefix)
{
	const char *at = strstr(text, prefix);

	at = at ? at + strlen(prefix) : "";
	return *at >= '0' && *at <= '9' ? (int)(strtol(at, NULL, 10) % INT16_MAX) : -1;
}

/* Their names are like "uncore_iio_free_running_2/bw_in_port0/ bytes". */
static void find_free_runners(struct report *report, const struct counter_group_record *group)
{
	free_runner_list found = { 0 };
	char *names = alloc_string(group->events), *rest = names, *name;

	for (size_t index = 0; (name = strsep(&rest, "\n")); index++) {
		int in = number_after(name, "bw_in_port"), out = number_after(name, "bw_out_port");
		int stack = number_after(strstr(name, "running_") ? name : group->pmu, "running_");

		if ((in >= 0 || out >= 0) && strstr(name, BYTES_SUFFIX))
			*array_push(&found) =
				(struct free_runner){ index,
						      in < 0 ? IO_READ_BYTES : IO_WRITE_BYTES,
						      stack, in < 0 ? out : in };
	}
	free(names);
	if (!found.count)
		return;

	free_runner_list *kept = table_get(&meters_of(report)->free_runners, &group->id,
					   sizeof(group->id), sizeof(*kept));

	array_free(kept);
	*kept = found;
}

static struct io_meter *free_runner_meter(struct report *report, const struct free_runner *runner,
					  const struct counter_values_record *values)
{
	char socket[32] = "", stack[32] = "any stack", name[96];

	if (values->place_kind != PLACE_ALL)
		snprintf(socket, sizeof(socket), "%s %" PRIu64 ", ",
			 values->place_kind == PLACE_SOCKET ? "socket" : "socket of CPU",
			 values->place);
	if (runner->stack >= 0)
		snprintf(stack, sizeof(stack), "stack %d", runner->stack);
	snprintf(name, sizeof(name), "%s%s, part %d", socket, stack, runner->part);
	describe_meter(report, (struct io_meter_record){ .name = name,
							 .kind = IO_METER_PORT,
							 .address = "",
							 .iommu_meter = "" });
	return meter_named(report->io->meters, name);
}

static void add_free_runners(struct report *report, const struct record *record)
{
	const struct counter_values_record *counted = &record->counter_values;
	const free_runner_list *runners =
		table_find(&report->io->meters->free_runners, &counted->group, sizeof(uint64_t));

	if (!runners || !counted->running_ns)
		return;
	array_each(runner, runners) {
		uint64_t values[IO_QUANTITIES] = { 0 };

		values[runner->quantity] = counts_at(counted->values, runner->index);
		add_counts(report, free_runner_meter(report, runner, counted), record,
			   &(struct io_counts_record){ .known = UINT64_C(1) << runner->quantity,
						       .enabled_ns = record_counted_ns(record),
						       .running_ns = record_counted_ns(record),
						       .values = { values, IO_QUANTITIES } });
	}
}

void io_meters_take(struct report *report, const struct record *record)
{
	if (record->type == RECORD_IO_METER)
		describe_meter(report, record->io_meter);
	else if (record->type == RECORD_IO_DEVICE)
		describe_device(report, record->io_device);
	else if (record->type == RECORD_IO_COUNTS && report->io)
		add_counts(report, meter_named(report->io->meters, record->io_counts.meter), record,
			   &record->io_counts);
	else if (record->type == RECORD_COUNTER_GROUP)
		find_free_runners(report, &record->counter_group);
	else if (record->type == RECORD_COUNTER_VALUES && report->io)
		add_free_runners(report, record);
}

void io_meters_finish(struct io_meters *meters)
{
	table_each(struct io_meter, meter, &meters->by_name)
		end_tick(meter);
}

void io_meters_free(struct io_meters *meters)
{
	table_each(struct io_meter, meter, &meters->by_name) {
		array_free(&meter->series);
		array_free(&meter->ns_by_load);
	}
	table_each(free_runner_list, runners, &meters->free_runners)
		array_free(runners);
	table_free(&meters->by_name);
	table_free(&meters->devices);
	table_free(&meters->free_runners);
	free(meters);
}
