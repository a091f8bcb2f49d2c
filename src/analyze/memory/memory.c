#include "analyze/memory/memory.h"

#include "analyze/memory/meters.h"
#include "analyze/memory/nodes.h"
#include "analyze/memory/own.h"
#include "analyze/memory/peaks.h"
#include "analyze/report.h"

/* By how much a rate may pass a peak before that cannot have been the peak. */
#define PEAK_TOLERANCE 1.05

static struct memory *memory_of(struct report *report)
{
	if (!report->memory) {
		report->memory = arena_alloc(&report->strings, sizeof(*report->memory));
		report->memory->meters = meters_new();
		report->memory->machine.use = memory_use_unknown(0);
	}
	return report->memory;
}

static void take(struct report *report, const struct record *record)
{
	struct memory *memory = memory_of(report);

	if (record->type == RECORD_COUNTER_GROUP)
		meters_take_group(memory->meters, &record->counter_group);
	else if (record->type == RECORD_COUNTER_VALUES)
		meters_take_values(memory->meters, report, record);
	peaks_take(report, &memory->peaks, record);
	nodes_take(report, record);
}

static struct memory_use use_at(const struct memory_place *place, const uint64_t *start_ns)
{
	if (!start_ns)
		return place->use;
	array_each(use, &place->series)
		if (use->start_ns == *start_ns)
			return *use;
	return memory_use_unknown(*start_ns);
}

/* In one interval, or with NULL in the selection. One unknown socket makes a sum unknown. */
static struct memory_use sum_of_sockets(const struct memory *memory, const uint64_t *start_ns)
{
	struct memory_use sum = { .start_ns = start_ns ? *start_ns : 0, .upi_pct = NAN };

	array_each(socket, &memory->sockets) {
		struct memory_use use = use_at(socket, start_ns);

		sum.read_bytes_per_s += use.read_bytes_per_s;
		sum.write_bytes_per_s += use.write_bytes_per_s;
		sum.total_bytes_per_s += use.total_bytes_per_s;
		sum.upi_bytes_per_s += use.upi_bytes_per_s;
		sum.upi_pct = fmax(sum.upi_pct, use.upi_pct);
		if (!isnan(use.ghz)) {
			sum.ghz += use.ghz * use.busy_cpus;
			sum.busy_cpus += use.busy_cpus;
		}
	}
	sum.ghz = ratio(sum.ghz, sum.busy_cpus);
	return sum;
}

static void add_up_sockets(struct memory *memory)
{
	struct memory_place *machine = &memory->machine;

	if (!memory->sockets.count || memory_use_has_dram(&machine->use))
		return;
	machine->use = sum_of_sockets(memory, NULL);
	machine->series.count = 0;
	array_each(interval, &memory->sockets.items[0].series)
		*array_push(&machine->series) = sum_of_sockets(memory, &interval->start_ns);
}

static void hold_against_peaks(struct report *report, struct memory_place *place)
{
	double used = place->use.total_bytes_per_s;

	if (fmax(used, place->peak_bytes_per_s) > PEAK_TOLERANCE * place->theoretical_bytes_per_s) {
		report_unavailable(report, "the theoretical peak",
				   "memory moved more than the DIMMs that the firmware lists could",
				   "multiply the channels in use by their MT/s and 8 bytes");
		place->theoretical_bytes_per_s = NAN;
		if (isnan(place->peak_bytes_per_s))
			place->dram_times = (struct utilisation_times){ 0 };
	}
	report->memory->peaks.understated |= used > PEAK_TOLERANCE * place->peak_bytes_per_s;
	place->dram_pct = memory_dram_pct(place, used);
}

static void release(struct report *report)
{
	struct memory *memory = report->memory;

	if (!memory)
		return;
	meters_free(memory->meters);
	peaks_free(&memory->peaks);
	nodes_free(memory);
	array_each(socket, &memory->sockets)
		array_free(&socket->series);
	array_free(&memory->sockets);
	array_free(&memory->machine.series);
	report->memory = NULL;
}

static void finish(struct report *report)
{
	struct memory *memory = memory_of(report);

	peaks_finish(report, &memory->peaks);
	meters_finish(memory->meters, report);
	add_up_sockets(memory);
	peaks_of_place(report, PLACE_ALL, &memory->machine);
	hold_against_peaks(report, &memory->machine);
	array_each(socket, &memory->sockets)
		hold_against_peaks(report, socket);
	nodes_finish(memory);
	own_share_finish(report);
	if (!memory_use_is_known(&memory->machine.use) && !memory->sockets.count &&
	    !memory->peaks.nodes.count && !memory->processes.count)
		release(report);
}

const struct analysis memory_analysis = { .take = take, .finish = finish, .free = release };

const struct memory_place *memory_busiest(const struct memory *memory)
{
	const struct memory_place *busiest = &memory->machine;

	array_each(socket, &memory->sockets)
		if (socket->dram_pct >= fmax(busiest->dram_pct, 0))
			busiest = socket;
	return busiest;
}

const struct memory_place *memory_judged(const struct memory *memory)
{
	const struct memory_place *place = memory ? memory_busiest(memory) : NULL;

	return place && !isnan(place->dram_pct) && !memory->peaks.understated ? place : NULL;
}
