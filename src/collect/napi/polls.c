#include "collect/napi/polls.h"

#include <errno.h>

#include "base/clock.h"
#include "base/units.h"
#include "collect/napi/traced.h"
#include "collect/nic/squeezed.h"

#define DRAIN_INTERVAL_NS (5 * NS_PER_MS)
/* Shares of a tick that a CPU spent in polls. */
#define KEEP_OFF_SHARE 0.1
#define DATAPLANE_SHARE 0.5

struct cost {
	uint64_t runs;
	uint64_t ns;
};

struct napi_polls {
	struct napi_probe *probe; /* one of these two */
	struct traced *traced;
	struct table last_tallies;
	struct table last_failures;
	ARRAY(struct cost) costs;      /* by CPU */
	ARRAY(uint8_t) squeezed_ticks; /* by NIC: a bit for this tick, and one for the last */

	/* During a tick. */
	const struct napi_tick *tick;
	struct cpu_times *times;
};

static const char *label_of(const struct napi_polls *polls, size_t nic)
{
	return polls->tick->collection->nics.items[nic].label;
}

static void note_load(struct napi_polls *polls, size_t cpu, double polling_ns)
{
	struct collection *collection = polls->tick->collection;
	uint64_t span_ns = polls->tick->span_ns;

	if (span_ns && polling_ns > span_ns * KEEP_OFF_SHARE)
		CPU_SET(cpu, &collection->polled_cpus);
	if (span_ns && polling_ns > span_ns * DATAPLANE_SHARE)
		collection->found_dataplane = true;
}

static void take_tally(void *context, const struct napi_place *place,
		       const struct napi_tally *tally)
{
	static const enum napi_context contexts[] = { [NAPI_BY_SOFTIRQ] = NAPI_IN_SOFTIRQ,
						      [NAPI_BY_THREAD] = NAPI_IN_THREAD,
						      [NAPI_BY_PROGRAM] = NAPI_IN_BUSY_POLL };
	struct napi_polls *polls = context;
	struct napi_tally *last =
		table_get(&polls->last_tallies, place, sizeof(*place), sizeof(*last));
	uint64_t batches[NAPI_TALLY_BATCHES], timed_polls[NAPI_TALLY_BATCHES];
	uint64_t timed_ns[NAPI_TALLY_BATCHES];
	double all_polls = 0, all_timed_polls = 0, all_timed_ns = 0;

	for (size_t i = 0; i < NAPI_TALLY_BATCHES; i++) {
		batches[i] = tally->batches[i].polls - last->batches[i].polls;
		timed_polls[i] = tally->batches[i].timed_polls - last->batches[i].timed_polls;
		timed_ns[i] = tally->batches[i].timed_ns - last->batches[i].timed_ns;
		all_polls += batches[i];
		all_timed_polls += timed_polls[i];
		all_timed_ns += timed_ns[i];
	}

	struct napi_polls_record growth = {
		.nic = label_of(polls, place->nic),
		.queue = tally->queue == NAPI_NO_QUEUE ? NAPI_ANY : tally->queue,
		.cpu = place->cpu,
		.context = contexts[place->caller],
		.packets = tally->packets - last->packets,
		.budget = tally->budget,
		.full_polls = tally->full_polls - last->full_polls,
		.batches = { batches, LENGTH(batches) },
		.timed_polls = { timed_polls, LENGTH(timed_polls) },
		.timed_ns = { timed_ns, LENGTH(timed_ns) },
	};

	*last = *tally;
	/* A squeeze's delays would pass for work. The tick after it may hold its last ones. */
	if (*array_slot(&polls->squeezed_ticks, place->nic))
		growth.timed_polls = growth.timed_ns = (struct counts){ 0 };
	note_load(polls, place->cpu, all_polls * ratio(all_timed_ns, all_timed_polls));
	/* A NAPI that has never received is one that only tidies up after sending. */
	if (tally->packets)
		napi_tick_put(polls->tick,
			      (struct record){ .type = RECORD_NAPI_POLLS, .napi_polls = growth });
}

static void take_failure(void *context, const struct xdp_failure *failure, uint64_t packets)
{
	static const enum xdp_count_kind kinds[] = {
		[XDP_FAULT_EXCEPTION] = XDP_COUNT_EXCEPTION,
		[XDP_FAULT_REDIRECT] = XDP_COUNT_REDIRECT_ERROR,
		[XDP_FAULT_DEVMAP] = XDP_COUNT_DEVMAP_DROP,
		[XDP_FAULT_CPUMAP] = XDP_COUNT_CPUMAP_DROP,
	};
	struct napi_polls *polls = context;
	uint64_t *last = table_get(&polls->last_failures, failure, sizeof(*failure), sizeof(*last));
	struct xdp_count_record growth = {
		.nic = label_of(polls, failure->nic),
		.queue = NAPI_ANY,
		.cpu = NAPI_ANY,
		.kind = kinds[failure->fault],
		.code = failure->code,
		.count = napi_growth(last, packets),
	};

	if (growth.count)
		napi_tick_put(polls->tick,
			      (struct record){ .type = RECORD_XDP_COUNT, .xdp_count = growth });
}

static void take_cpu(void *context, size_t cpu, const struct napi_cpu_state *state)
{
	struct napi_polls *polls = context;
	struct cost *cost = array_slot(&polls->costs, cpu);
	struct error why;

	if (state->uncounted_polls) {
		error_set(&why, ENOSPC, "%s, so the rates of NAPI are too low",
			  polls->probe ? "queues moved between too many CPUs"
				       : "perf's events came faster than they could be read");
		error_remedy(&why, polls->probe ? "pin each queue's interrupt to one CPU"
						: "trust the NIC's own counters");
		source_unavailable(polls->tick->collection, "some NAPI polls", 0, &why);
	}
	if (!polls->probe)
		return;

	uint64_t runs = napi_growth(&cost->runs, state->runs);
	if (state->timed_runs)
		cost->ns += runs * state->timed_run_ns / state->timed_runs;
	cpu_times_charge(polls->times, cpu, cost->ns);
}

static void follow_interfaces(struct napi_polls *polls, const interface_list *nics)
{
	for (size_t i = 0; polls->probe && i < nics->count && i < NAPI_MAX_NICS; i++)
		napi_probe_watch(polls->probe, i,
				 (struct napi_device){ nics->items[i].ifindex,
						       nics->items[i].namespace_inode });
}

static void notice_squeezes(struct napi_polls *polls, const interface_list *nics)
{
	for (size_t i = 0; i < nics->count; i++) {
		uint8_t *ticks = array_slot(&polls->squeezed_ticks, i);

		*ticks = (*ticks & 1) << 1 | interface_is_squeezed(&nics->items[i]);
	}
}

void napi_polls_tick(struct napi_polls *polls, const struct napi_tick *tick,
		     struct cpu_times *times)
{
	const struct napi_visitor visitor = { take_tally, take_failure, take_cpu, polls };

	polls->tick = tick;
	polls->times = times;
	notice_squeezes(polls, &tick->collection->nics);
	if (polls->probe)
		napi_probe_read(polls->probe, &visitor);
	else
		traced_read(polls->traced, &visitor);
	array_each(nic, &tick->collection->nics)
		napi_tick_put(tick, (struct record){ .type = RECORD_NAPI_POLLS,
						     .napi_polls = { .nic = nic->label,
								     .queue = NAPI_ANY,
								     .cpu = NAPI_ANY } });
	follow_interfaces(polls, &tick->collection->nics);
}

uint64_t napi_polls_wake(struct napi_polls *polls, uint64_t now_ns)
{
	if (!polls->traced)
		return UINT64_MAX;
	traced_drain(polls->traced);
	return now_ns + DRAIN_INTERVAL_NS;
}

static void note_unseen_faults(const struct napi_polls *polls, struct collection *collection)
{
	static const char *const names[] = {
		[XDP_FAULT_EXCEPTION] = "XDP exceptions",
		[XDP_FAULT_REDIRECT] = "XDP redirect errors",
		[XDP_FAULT_DEVMAP] = "XDP devmap drops",
		[XDP_FAULT_CPUMAP] = "XDP cpumap drops",
	};
	struct error why;

	error_set(&why, ENOENT, "this kernel lacks the tracepoint");
	error_remedy(&why, "look for XDP's errors among the driver's counters");
	for (size_t fault = 0; fault < LENGTH(names); fault++)
		if (!(polls->probe ? napi_probe_sees(polls->probe, fault)
				   : traced_sees(polls->traced, fault)))
			source_unavailable(collection, names[fault], 0, &why);
}

static int fall_back(struct napi_polls *polls, struct collection *collection, struct error *err)
{
	struct error why = *err;
	int rc = traced_open(&polls->traced, collection, err);

	if (rc < 0)
		return rc;
	error_set(&why, ENOTSUP,
		  "%s, so polls came from perf's events, which cost more, name no queue and cannot "
		  "tell interfaces of one name in two namespaces apart",
		  why.message);
	error_remedy(&why, "use a whystall with BPF, on Linux 5.5 or later with BTF");
	source_unavailable(collection, "NAPI polls by queue", 0, &why);
	return 0;
}

struct napi_polls *napi_polls_open(struct collection *collection)
{
	struct napi_polls *polls = alloc_zeroed(1, sizeof(*polls));
	struct error why;
	int rc = napi_probe_open(&polls->probe, &why);

	if (rc == -ENOTSUP)
		rc = fall_back(polls, collection, &why);
	if (rc < 0) {
		source_unavailable(collection, "NAPI polls", 0, &why);
		napi_polls_close(polls);
		return NULL;
	}
	note_unseen_faults(polls, collection);
	follow_interfaces(polls, &collection->nics);
	return polls;
}

void napi_polls_close(struct napi_polls *polls)
{
	if (!polls)
		return;
	napi_probe_close(polls->probe);
	traced_close(polls->traced);
	table_free(&polls->last_tallies);
	table_free(&polls->last_failures);
	array_free(&polls->costs);
	array_free(&polls->squeezed_ticks);
	free(polls);
}
