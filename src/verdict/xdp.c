/* Packets that XDP and AF_XDP lose or slow down. Whether the CPU is the limit is decided elsewhere.
 */
#include <errno.h>
#include <inttypes.h>
#include <linux/bpf.h>

#include "analyze/napi/names.h"
#include "analyze/nics.h"
#include "verdict/rules.h"

static struct finding *add_loss(struct verdict *verdict, const char *id, double lost_pct,
				enum limit limit)
{
	bool limits = lost_pct >= XDP_LIMITED_PCT;

	return finding_add(verdict,
			   (struct finding){
				   .id = id,
				   .severity = limits ? SEVERITY_CRITICAL : SEVERITY_WARNING,
				   .confidence = CONFIDENCE_OBSERVED,
				   .limit = limits ? limit : LIMIT_UNDECIDED,
			   });
}

static const char *say_socket(struct verdict *verdict, const struct xsk *socket)
{
	const struct xsk_record *about = &socket->about;
	const char *owner = *about->owner ? say(verdict, " of %s", about->owner) : "";

	if (about->queue == NAPI_ANY)
		return say(verdict, "An AF_XDP socket%s", owner);
	return say(verdict, "The AF_XDP socket%s on %s queue %" PRIu64, owner, about->nic,
		   about->queue);
}

/* Of its queue, or else of all that were watched; by the polls, or else by the NIC's counters. */
static double arriving_pps(const struct report *report, const struct xsk *socket)
{
	const struct nic *counted = nics_find(report->nics, socket->about.nic);

	array_each(nic, &report->napi->nics)
		array_each(queue, &(*nic)->queues)
			if (strcmp((*nic)->name, socket->about.nic) == 0 &&
			    (*queue)->queue == socket->about.queue)
				return napi_pps(&(*queue)->load.counts);
	if (report->napi->total.counts.packets)
		return napi_pps(&report->napi->total.counts);
	return counted ? counted->figures.per_s.delivered : NAN;
}

static double ring_drop_pps(const struct report *report, const struct xsk *socket)
{
	double pps = 0;

	if (!report->nics)
		return NAN;
	array_each(nic, &report->nics->all)
		if (!*socket->about.nic || strcmp((*nic)->setup.name, socket->about.nic) == 0)
			pps += or_zero((*nic)->figures.per_s.ring_drops) +
			       or_zero((*nic)->figures.per_s.merged_drops);
	return pps;
}

/*
 * In copy mode a packet that finds no buffer is dropped at the socket. With zero copy the driver
 * finds the fill ring empty whenever it tops up, even when all is well, and the NIC does the drop.
 */
static double starved_pps(const struct report *report, const struct xsk *socket)
{
	const struct xsk_counts_record *sums = &socket->counts.sums;

	if (!sums->fill_ring_empty)
		return 0;
	if (socket->about.zero_copy)
		return ring_drop_pps(report, socket);
	return xsk_per_s(&socket->counts, fmin(sums->dropped, sums->fill_ring_empty));
}

static double overflow_pps(const struct report *report, const struct xsk *socket)
{
	(void)report;
	return xsk_per_s(&socket->counts, socket->counts.sums.rx_ring_full);
}

struct socket_loss {
	const struct xsk *socket; /* NULL if none lost any */
	double pps;
	double pct;
};

static struct socket_loss worst_socket(const struct report *report,
				       double (*lost_pps)(const struct report *,
							  const struct xsk *))
{
	struct socket_loss worst = { 0 };

	if (!report->napi)
		return worst;
	array_each(socket, &report->napi->sockets) {
		double pps = lost_pps(report, *socket);

		if (pps > worst.pps)
			worst = (struct socket_loss){
				*socket, pps,
				share_pct(pps, fmax(pps, arriving_pps(report, *socket)))
			};
	}
	return worst;
}

void rule_fill_ring_empty(struct verdict *verdict, const struct report *report)
{
	struct socket_loss loss = worst_socket(report, starved_pps);

	if (!loss.socket)
		return;

	struct finding *finding = add_loss(verdict, "fill-ring-empty", loss.pct, LIMIT_BUFFERS);

	if (loss.socket->about.zero_copy) {
		finding->confidence = CONFIDENCE_INFERRED;
		/* Behind a saturated CPU the NIC drops packets however many buffers there are. */
		if (report->napi->saturated_cpus)
			finding->limit = LIMIT_UNDECIDED;
	}
	finding->summary =
		say(verdict, "%s runs out of buffers: its fill ring is empty, and %s are lost.",
		    say_socket(verdict, loss.socket), units_scaled(loss.pps, "pps").text);
	finding->advice =
		"Return each buffer to the fill ring as soon as it is done with, and look for ones "
		"that leak or wait in the Rx or completion ring. Then enlarge the UMEM and the "
		"ring.";
	finding_evidence(finding, "lost", loss.pps, "pps");
	finding_evidence(finding, "fill ring empty", loss.socket->counts.sums.fill_ring_empty,
			 "times");
}

/* How much of the time the owner's busiest thread wanted a CPU; NAN if it was not recorded. */
static double owner_busy_pct(const struct report *report, const struct xsk *socket)
{
	double pct = NAN;

	array_each(thread, &report->threads.active)
		if ((*thread)->pid == socket->about.pid)
			pct = fmax(pct, share_pct((*thread)->time.running_ns,
						  (*thread)->time.watched_ns));
	return pct;
}

void rule_rx_ring_full(struct verdict *verdict, const struct report *report)
{
	struct socket_loss loss = worst_socket(report, overflow_pps);

	if (!loss.socket)
		return;

	double busy_pct = owner_busy_pct(report, loss.socket);
	enum limit limit = isnan(busy_pct)	      ? LIMIT_UNKNOWN
			   : busy_pct >= FLAT_OUT_PCT ? LIMIT_CPU
						      : LIMIT_STALLS;
	struct finding *finding = add_loss(verdict, "rx-ring-full", loss.pct, limit);

	finding->confidence = CONFIDENCE_INFERRED;
	finding->summary =
		say(verdict, "%s is read too late: its Rx ring is full, and %s are lost.",
		    say_socket(verdict, loss.socket), units_scaled(loss.pps, "pps").text);
	if (limit == LIMIT_UNKNOWN)
		finding->advice = "Record its owner too, with -p, to see what keeps it.";
	else if (limit == LIMIT_CPU)
		finding->advice = "Its owner runs flat out: make the hottest functions cheaper, or "
				  "spread the traffic over more queues and threads.";
	else
		finding->advice =
			"Its owner does not run all the time: see where it waits, give it "
			"a CPU that takes no interrupts, and enlarge the Rx ring.";
	finding_evidence(finding, "lost", loss.pps, "pps");
	finding_evidence(finding, "owner running", busy_pct, "%");
}

/* What a socket's own counts already explain, in better words. */
static bool is_socket_loss(const struct napi *napi, const struct xdp_outcome *outcome)
{
	bool is_redirect =
		outcome->kind == XDP_COUNT_REDIRECT_ERROR
			? outcome->code == ENOMEM || outcome->code == ENOBUFS ||
				  outcome->code == ENOSPC
			: outcome->kind == XDP_COUNT_EXCEPTION && outcome->code == XDP_REDIRECT;

	array_each(socket, &napi->sockets)
		if ((*socket)->counts.sums.fill_ring_empty || (*socket)->counts.sums.rx_ring_full)
			return is_redirect;
	return false;
}

struct failure_words {
	const char *what;
	const char *advice;
	enum limit limit;
};

static struct failure_words words_for(const struct xdp_outcome *outcome)
{
	if (outcome->kind == XDP_COUNT_CPUMAP_DROP)
		return (struct failure_words){
			"the CPU that they are redirected to does not keep up",
			"Enlarge the cpumap's queues, or spread the packets over more CPUs.",
			LIMIT_UNDECIDED
		};
	if ((outcome->kind == XDP_COUNT_DEVMAP_DROP && !outcome->code) ||
	    (outcome->kind == XDP_COUNT_EXCEPTION && outcome->code == XDP_TX))
		return (struct failure_words){
			"the NIC that is to send them does not take them",
			"Check that NIC's link speed and pause frames, and enlarge its Tx ring.",
			LIMIT_TX_QUEUE
		};
	if (outcome->kind == XDP_COUNT_EXCEPTION && outcome->code != XDP_REDIRECT)
		return (struct failure_words){ "the program aborts, or returns no valid action",
					       "Look at the program's error paths.",
					       LIMIT_UNDECIDED };
	return (struct failure_words){
		"redirecting them fails",
		"Check that the target exists, is up and can send XDP frames (many drivers need a "
		"program of their own for that), and that the packets fit its MTU or its buffers.",
		LIMIT_UNDECIDED
	};
}

static void report_failures(struct verdict *verdict, const struct napi *napi,
			    const struct napi_nic *nic)
{
	const struct xdp_outcome *worst = NULL;
	bool tx_is_told = verdict_is(verdict, LIMIT_TX_QUEUE) || verdict_is(verdict, LIMIT_LINK);

	array_each(outcome, &nic->outcomes)
		if (outcome->kind != XDP_COUNT_ACTION && !is_socket_loss(napi, outcome) &&
		    !(tx_is_told && words_for(outcome).limit == LIMIT_TX_QUEUE) &&
		    outcome->count > (worst ? worst->count : 0))
			worst = outcome;
	if (!worst)
		return;

	struct failure_words words = words_for(worst);
	double pct = share_pct(worst->per_s, napi_pps(&nic->load.counts));
	struct finding *finding = add_loss(verdict, "xdp-failures", pct, words.limit);
	const char *code = xdp_code_name(worst);

	finding->summary = say(verdict, "XDP on %s loses %s because %s%s.", nic->name,
			       units_scaled(worst->per_s, "pps").text, words.what,
			       code ? say(verdict, " (%s)", code) : "");
	finding->advice = words.advice;
	finding_evidence(finding, "share lost so", pct, "%");
	finding_evidence(finding, "all failures", xdp_failures_per_s(nic), "pps");
}

void rule_xdp_failures(struct verdict *verdict, const struct report *report)
{
	if (report->napi)
		array_each(nic, &report->napi->nics)
			report_failures(verdict, report->napi, *nic);
}

/* No limit describes such a loss. But where nothing else limits, it is still the news. */
void rule_loss_without_limit(struct verdict *verdict, const struct report *report)
{
	(void)report;
	array_each(finding, &verdict->findings)
		if ((*finding)->severity == SEVERITY_CRITICAL && !verdict_is_decided(verdict))
			(*finding)->limit = LIMIT_UNKNOWN;
}
