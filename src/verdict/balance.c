/* Traffic that falls unevenly on cores, on one thread's queues, or on ports. */
#include <inttypes.h>

#include "analyze/nics.h"
#include "verdict/rules.h"

struct spread {
	uint64_t total;
	uint64_t most;
	size_t members;
	const void *busiest;
};

static void spread_add(struct spread *spread, const void *member, uint64_t packets)
{
	spread->total += packets;
	spread->members++;
	if (packets > spread->most) {
		spread->most = packets;
		spread->busiest = member;
	}
}

static double unevenness(const struct spread *spread)
{
	return spread->total < LEAST_PACKETS
		       ? 0
		       : ratio((double)spread->most * spread->members, spread->total);
}

/* With one queue to a port and one port to a core, three spreads are the same news. */
static bool is_news(const struct spread *spread, const struct spread *told)
{
	return unevenness(spread) >= IMBALANCE_RATIO &&
	       (unevenness(told) < IMBALANCE_RATIO || spread->most != told->most ||
		spread->total != told->total);
}

static struct finding *add_imbalance(struct verdict *verdict, const struct spread *spread,
				     const char *members, const char *busiest)
{
	double pct = percent(spread->most, spread->total);
	struct finding *finding =
		finding_add(verdict, (struct finding){ .id = "queue-imbalance",
						       .severity = verdict_is(verdict, LIMIT_NONE)
									   ? SEVERITY_INFO
									   : SEVERITY_WARNING,
						       .confidence = CONFIDENCE_OBSERVED });

	finding->summary = say(verdict, "Traffic is unbalanced across %s: %s gets %s of it.",
			       members, busiest, units_percent(pct).text);
	finding_evidence(finding, "busiest share", pct, "%");
	finding_evidence(finding, "even share", 100.0 / spread->members, "%");
	return finding;
}

static uint64_t program_of(const struct dpdk *dpdk, const struct poller *poller)
{
	return dpdk_owner(dpdk, poller->thread->pid);
}

static struct spread spread_over_cores(struct verdict *verdict, const struct dpdk *dpdk,
				       uint64_t program)
{
	struct spread spread = { 0 };

	array_each(poller, &dpdk->pollers)
		if (!(*poller)->has_event_port && program_of(dpdk, *poller) == program)
			spread_add(&spread, *poller, (*poller)->counts.packets);
	if (spread.busiest && unevenness(&spread) >= IMBALANCE_RATIO) {
		const struct poller *busiest = spread.busiest;

		add_imbalance(verdict, &spread, say(verdict, "%zu cores", spread.members),
			      say(verdict, "thread %s", say_thread(verdict, busiest->thread)))
			->advice = "Move queues to the quieter cores, or check that RSS hashes on "
				   "fields that vary in this traffic.";
	}
	return spread;
}

static struct spread spread_over_queues(struct verdict *verdict, const struct dpdk *dpdk,
					uint64_t program)
{
	struct spread worst = { 0 };
	const struct poller *owner = NULL;

	array_each(poller, &dpdk->pollers) {
		struct spread spread = { 0 };

		if (program_of(dpdk, *poller) != program)
			continue;
		array_each(queue, &(*poller)->queues)
			if (!queue_is_event_port(&(*queue)->id))
				spread_add(&spread, *queue, (*queue)->counts.packets);
		if (unevenness(&spread) >= IMBALANCE_RATIO && spread.most > worst.most) {
			worst = spread;
			owner = *poller;
		}
	}
	if (owner) {
		const struct rx_queue *busiest = worst.busiest;

		add_imbalance(verdict, &worst,
			      say(verdict, "the %zu queues of thread %s", worst.members,
				  say_thread(verdict, owner->thread)),
			      say(verdict, "port %" PRIu64 " queue %" PRIu64, busiest->id.port,
				  busiest->id.queue))
			->advice =
			"No second core can help with that queue: if it grows busier, give its "
			"port more queues, and check RSS and the number of flows.";
	}
	return worst;
}

static void spread_over_nic(struct verdict *verdict, const struct nic *nic)
{
	struct spread spread = { 0 };

	array_each(queue, &nic->queues)
		spread_add(&spread, queue, (uint64_t)fmin(queue->packets, 0x1p52));
	if (!spread.busiest || unevenness(&spread) < IMBALANCE_RATIO)
		return;

	const struct nic_queue *busiest = spread.busiest;
	add_imbalance(verdict, &spread,
		      say(verdict, "the %zu queues of %s", spread.members, nic->setup.name),
		      say(verdict, "queue %" PRIu64, busiest->number))
		->advice =
		"One CPU serves each queue. Check that there are many flows, and that RSS "
		"hashes on fields that vary in them (ethtool -x, and -n IFACE "
		"rx-flow-hash udp4).";
}

void rule_nic_imbalance(struct verdict *verdict, const struct report *report)
{
	if (!report->nics)
		return;
	/* Where a DPDK program's polls were counted, they have said it better. */
	array_each(nic, &report->nics->all)
		if (!nic_is_dpdk(*nic) || !report->dpdk.pollers.count)
			spread_over_nic(verdict, *nic);
}

static void spread_over_program(struct verdict *verdict, const struct dpdk *dpdk, uint64_t program)
{
	struct spread cores = spread_over_cores(verdict, dpdk, program);
	struct spread queues = spread_over_queues(verdict, dpdk, program);
	struct spread ports = { 0 };

	array_each(port, &dpdk->ports)
		if ((*port)->polled.polls && dpdk_owner(dpdk, (*port)->pid) == program)
			spread_add(&ports, *port, (*port)->polled.packets);
	if (ports.busiest && is_news(&ports, &cores) && is_news(&ports, &queues)) {
		const struct port *busiest = ports.busiest;

		add_imbalance(verdict, &ports, say(verdict, "%zu ports", ports.members),
			      say(verdict, "port %" PRIu64, busiest->port))
			->advice = "If that is not intended, check how the senders or the bond "
				   "spread their flows.";
	}
}

/* A primary and its secondaries share their traffic. Unrelated programs do not. */
void rule_queue_imbalance(struct verdict *verdict, const struct report *report)
{
	const struct dpdk *dpdk = &report->dpdk;
	struct table seen = { 0 };

	array_each(poller, &dpdk->pollers) {
		uint64_t program = program_of(dpdk, *poller);
		bool *done = table_get(&seen, &program, sizeof(program), sizeof(*done));

		if (!*done)
			spread_over_program(verdict, dpdk, program);
		*done = true;
	}
	table_free(&seen);
}
