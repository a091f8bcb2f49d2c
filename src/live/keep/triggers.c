#include "live/keep/triggers.h"

#include <inttypes.h>
#include <stdio.h>

#include "analyze/napi/napi.h"
#include "analyze/nics.h"
#include "analyze/report.h"
#include "recording/chunk.h"
#include "recording/in_memory.h"

/* Probes and late functions get this long to appear. */
#define LOOKS_OF_PATIENCE 4

struct drops {
	bool are_counted;
	double packets;
	double most; /* in one place */
	const char *place;
};

/* Stacks are of no use here, so dictionaries are left out. */
static void take_chunks(struct triggers *triggers, const uint8_t *chunks, size_t size)
{
	struct chunk_header header;

	for (size_t at = 0, bytes; at < size; at += bytes) {
		memcpy(&header, chunks + at, sizeof(header));
		bytes = sizeof(header) + header.payload_bytes;
		if (header.kind == CHUNK_EVENTS)
			wire_put_bytes(&triggers->events, chunks + at, bytes);
		if (header.kind != CHUNK_DESCRIPTIONS)
			continue;

		struct described_host *host = array_slot(&triggers->hosts, header.host);

		if (host->segment != header.segment)
			host->chunks.count = 0;
		host->segment = header.segment;
		wire_put_bytes(&host->chunks, chunks + at, bytes);
	}
}

static void add_drops(struct drops *drops, double packets, const char *place)
{
	drops->are_counted = true;
	drops->packets += packets;
	if (packets > drops->most) {
		drops->most = packets;
		drops->place = place;
	}
}

static void add_dpdk_drops(struct drops *drops, struct report *report)
{
	array_each(port, &report->dpdk.ports)
		if (period_ns((*port)->counts.period))
			add_drops(drops, (*port)->counts.stats.rx_missed,
				  arena_printf(&report->strings, "port %" PRIu64, (*port)->port));
	array_each(queue, &report->dpdk.tx_queues)
		add_drops(drops, (*queue)->counts.abandoned_packets,
			  arena_printf(&report->strings, "the Tx of port %" PRIu64,
				       (*queue)->id.port));
}

static struct drops drops_in(struct report *report)
{
	struct drops drops = { 0 };

	add_dpdk_drops(&drops, report);
	if (report->nics)
		array_each(nic, &report->nics->all)
			if ((*nic)->counted && !nic_is_dpdk(*nic))
				add_drops(&drops, nic_drops(&(*nic)->figures.total),
					  (*nic)->setup.name);
	if (!report->napi)
		return drops;
	array_each(socket, &report->napi->sockets)
		add_drops(&drops,
			  (*socket)->counts.sums.dropped + (*socket)->counts.sums.rx_ring_full,
			  "an AF_XDP socket");
	return drops;
}

static void judge_drops(struct triggers *triggers, uint64_t least, struct drops drops,
			struct trigger *trigger)
{
	double packets = drops.packets + triggers->earlier_drops;
	bool passes = least && drops.place && packets >= (double)least;

	triggers->sees_drops |= drops.are_counted;
	triggers->earlier_drops = passes ? 0 : drops.packets;
	if (!passes)
		return;
	trigger->kind = "drops";
	snprintf(trigger->detail, sizeof(trigger->detail), "%s %s dropped, %s %.100s",
		 units_count(llround(packets)).text, packets < 1.5 ? "packet was" : "packets were",
		 drops.most < drops.packets ? "most on" : "on", drops.place);
}

static void judge_calls(struct triggers *triggers, uint64_t least_ns, const struct calls *calls,
			struct trigger *trigger)
{
	double longest_ns = least_ns ? (double)least_ns : INFINITY;

	triggers->sees_calls |= calls->functions.count > 0;
	array_each(function, &calls->functions) {
		if (!((*function)->latency.max_ns >= longest_ns))
			continue;
		longest_ns = (*function)->latency.max_ns;
		trigger->kind = "call";
		snprintf(trigger->detail, sizeof(trigger->detail), "a call of %.200s took %s",
			 (*function)->about.name, units_time(longest_ns).text);
	}
}

static void warn_if_blind(const struct triggers *triggers, const struct keep_options *options)
{
	if (options->drops && !triggers->sees_drops)
		options->tell("--save-on-drops has no counter of drops to watch so far; it needs a "
			      "DPDK program or --nic IFACE");
	if (options->call_ns && !triggers->sees_calls)
		options->tell("--save-on-call has no timed function to watch so far; it needs "
			      "--call FUNCTION or regions");
}

struct trigger triggers_look(struct triggers *triggers, const struct keep_options *options,
			     const uint8_t *chunks, size_t size)
{
	struct trigger trigger = { 0 };
	struct report report = { 0 };
	struct reader *reader = NULL;
	struct error err;

	if (!options->drops && !options->call_ns)
		return trigger;
	take_chunks(triggers, chunks, size);
	array_each(host, &triggers->hosts)
		wire_put_bytes(&triggers->events, host->chunks.items, host->chunks.count);
	if (chunks_in_memory(&reader, "the last second", &triggers->events, &err) < 0 ||
	    report_build(&report, reader, &(struct selection){ 0 }, &err) < 0) {
		options->tell("%s", err.message);
	} else {
		judge_calls(triggers, options->call_ns, &report.calls, &trigger);
		judge_drops(triggers, options->drops, drops_in(&report), &trigger);
	}
	report_free(&report);
	reader_close(reader);
	triggers->events.count = 0;
	if (++triggers->looks == LOOKS_OF_PATIENCE)
		warn_if_blind(triggers, options);
	return trigger;
}

void triggers_free(struct triggers *triggers)
{
	array_each(host, &triggers->hosts)
		array_free(&host->chunks);
	array_free(&triggers->hosts);
	array_free(&triggers->events);
}
