#include "analyze/napi/load.h"

static void add_polls(struct napi_counts *counts, const struct record *record)
{
	const struct napi_polls_record *more = &record->napi_polls;
	uint64_t polls = 0;

	for (size_t batch = 0; batch <= NAPI_LARGEST_BATCH; batch++) {
		polls += counts_at(more->batches, batch);
		counts->timed_polls += counts_at(more->timed_polls, batch);
		counts->timed_ns += counts_at(more->timed_ns, batch);
		counts->timed_packets += batch * counts_at(more->timed_polls, batch);
	}
	period_add(&counts->period, record);
	counts->packets += more->packets;
	counts->polls += polls;
	counts->empty_polls += counts_at(more->batches, 0);
	counts->full_polls += more->full_polls;
	counts->allowed_packets += polls * more->budget;
	if (more->context < NAPI_CONTEXTS)
		counts->polls_in[more->context] += polls;
}

static void add_counts(struct napi_counts *counts, const struct record *record)
{
	if (record->type == RECORD_NAPI_POLLS) {
		add_polls(counts, record);
		return;
	}
	period_add(&counts->xdp_period, record);
	counts->xdp_packets += record->xdp_count.count;
}

/* Imported files each start over in time, so an interval may come again after a later one. */
static struct napi_counts *interval_of(struct napi_load *load, const struct record *record,
				       const struct timeline *timeline)
{
	uint64_t start_ns = timeline_interval_of(timeline, record);

	for (size_t i = load->series.count; i-- && load->series.items[i].start_ns >= start_ns;)
		if (load->series.items[i].start_ns == start_ns)
			return &load->series.items[i];

	struct napi_counts *counts = array_push(&load->series);

	counts->start_ns = start_ns;
	return counts;
}

void napi_load_add(struct napi_load *load, const struct record *record,
		   const struct timeline *timeline)
{
	const struct napi_polls_record *polls = &record->napi_polls;

	add_counts(&load->counts, record);
	add_counts(interval_of(load, record, timeline), record);
	if (record->type != RECORD_NAPI_POLLS)
		return;
	for (size_t batch = 0; batch <= NAPI_LARGEST_BATCH; batch++) {
		load->batches[batch] += counts_at(polls->batches, batch);
		load->timed_polls[batch] += counts_at(polls->timed_polls, batch);
		load->timed_ns[batch] += counts_at(polls->timed_ns, batch);
	}
}

void napi_load_widen(struct napi_load *part, const struct napi_load *whole)
{
	if (part->counts.polls)
		part->counts.period = whole->counts.period;
	if (part->counts.xdp_packets)
		part->counts.xdp_period = whole->counts.xdp_period;
}
