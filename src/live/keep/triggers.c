#include "live/keep/triggers.h"

#include <inttypes.h>
#include <stdio.h>

#include "analyze/napi/napi.h"
#include "analyze/nics.h"
#include "analyze/report.h"
#include "recording/in_memory.h"

/* Probes and late functions get this long to appear. */
#define LOOKS_OF_PATIENCE 5

struct drops {
	bool are_counted;
	double packets;
	double most; /* in one place */
	char place[128];
	const char *host; /* being counted, if there are several */
};

struct sightings {
	struct drops drops;
	double longest_ns; /* that a call must reach */
	struct trigger trigger;
};

/* Stacks are of no use here, so dictionaries are left out. */
void triggers_take(struct triggers *triggers, const struct chunk_header *header, const void *chunk)
{
	struct watched_host *host = array_slot(&triggers->hosts, header->host);
	size_t bytes = sizeof(*header) + header->payload_bytes;

	if (header->kind == CHUNK_EVENTS)
		wire_put_bytes(&host->events, chunk, bytes);
	if (header->kind != CHUNK_DESCRIPTIONS)
		return;
	if (host->segment != header->segment)
		host->descriptions.count = 0;
	host->segment = header->segment;
	wire_put_bytes(&host->descriptions, chunk, bytes);
}

static void add_drops(struct drops *drops, double packets, const char *place)
{
	drops->are_counted = true;
	drops->packets += packets;
	if (packets <= drops->most)
		return;
	drops->most = packets;
	snprintf(drops->place, sizeof(drops->place), "%s%s%s", place, drops->host ? " of " : "",
		 drops->host ?: "");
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

static void count_drops(struct drops *drops, struct report *report)
{
	add_dpdk_drops(drops, report);
	if (report->nics)
		array_each(nic, &report->nics->all)
			if ((*nic)->counted && !nic_is_dpdk(*nic))
				add_drops(drops, nic_drops(&(*nic)->figures.total),
					  (*nic)->setup.name);
	if (!report->napi)
		return;
	array_each(socket, &report->napi->sockets)
		add_drops(drops,
			  (*socket)->counts.sums.dropped + (*socket)->counts.sums.rx_ring_full,
			  "an AF_XDP socket");
}

static void judge_drops(struct triggers *triggers, uint64_t least, const struct drops *drops,
			struct trigger *trigger)
{
	double packets = drops->packets + triggers->earlier_drops;
	bool passes = least && packets >= (double)least;

	triggers->sees_drops |= drops->are_counted;
	triggers->earlier_drops = passes ? 0 : drops->packets;
	if (!passes)
		return;
	trigger->kind = "drops";
	snprintf(trigger->detail, sizeof(trigger->detail), "%s %s dropped%s on %s",
		 units_count(llround(packets)).text, packets < 1.5 ? "packet was" : "packets were",
		 drops->most < drops->packets ? ", most" : "", drops->place);
}

static void find_longest_call(struct sightings *seen, const struct calls *calls)
{
	array_each(function, &calls->functions) {
		if (!((*function)->latency.max_ns >= seen->longest_ns))
			continue;
		seen->longest_ns = (*function)->latency.max_ns;
		seen->trigger.kind = "call";
		snprintf(seen->trigger.detail, sizeof(seen->trigger.detail),
			 "a call of %.200s took %s", (*function)->about.name,
			 units_time(seen->longest_ns).text);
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

static int look_at_host(struct triggers *triggers, size_t number, struct sightings *seen,
			struct error *err)
{
	struct watched_host *host = &triggers->hosts.items[number];
	struct reader *all = NULL, *reader = NULL;
	struct report report = { 0 };

	wire_put_bytes(&host->events, host->descriptions.items, host->descriptions.count);

	int rc = chunks_in_memory(&all, "the last second", &host->events, err) ?: reader_open_host(&reader, all, number, err) ?: report_build(&report, reader, &(struct selection){ 0 }, err);

	if (rc == 0) {
		seen->drops.host = report.run.host.name;
		count_drops(&seen->drops, &report);
		find_longest_call(seen, &report.calls);
		triggers->sees_calls |= report.calls.functions.count > 0;
	}
	report_free(&report);
	reader_close(reader);
	reader_close(all);
	host->events.count = 0;
	return rc;
}

struct trigger triggers_look(struct triggers *triggers, const struct keep_options *options)
{
	struct sightings seen = { .longest_ns =
					  options->call_ns ? (double)options->call_ns : INFINITY };
	struct error err;

	for (size_t host = 0; host < triggers->hosts.count; host++)
		if (look_at_host(triggers, host, &seen, &err) < 0)
			options->tell("%s", err.message);
	judge_drops(triggers, options->drops, &seen.drops, &seen.trigger);
	if (++triggers->looks == LOOKS_OF_PATIENCE)
		warn_if_blind(triggers, options);
	return seen.trigger;
}

void triggers_free(struct triggers *triggers)
{
	array_each(host, &triggers->hosts) {
		array_free(&host->descriptions);
		array_free(&host->events);
	}
	array_free(&triggers->hosts);
}
