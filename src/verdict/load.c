/* What a core's load means for its owner: the room left, the cores needed, the queue to move. */
#include "verdict/load.h"

#include <inttypes.h>

#include "analyze/napi/napi.h"

bool has_little_room(const struct headroom *headroom)
{
	return headroom->load_pct.best >= LITTLE_ROOM_LOAD_PCT &&
	       headroom->load_pct.low >= LITTLE_ROOM_LEAST_LOAD_PCT;
}

const char *say_load(struct verdict *verdict, const struct headroom *headroom)
{
	const struct bounds *pct = &headroom->load_pct;

	if (pct->low == pct->high)
		return say(verdict, "%s load", units_percent(pct->best).text);
	return say(verdict, "%.*f%% load (%.0f to %.0f%%)", pct->best < 1, fmax(pct->best, 0.1),
		   floor(pct->low), ceil(pct->high));
}

static double planned_pps(const struct headroom *headroom)
{
	return headroom->capacity_pps.best * PLANNED_LOAD_PCT / 100;
}

static const char *say_cores(struct verdict *verdict, const struct headroom *headroom, double pps)
{
	double cores = ceil(pps / planned_pps(headroom));

	return say(verdict, "%.0f core%s", cores, cores == 1 ? "" : "s");
}

const char *say_cores_needed(struct verdict *verdict, const struct headroom *headroom, double pps)
{
	if (!headroom_has_capacity(headroom))
		return "";
	return say(verdict, " At %d%% load a core takes %s, so %s needs %s.", PLANNED_LOAD_PCT,
		   units_scaled(planned_pps(headroom), "pps").text, units_scaled(pps, "pps").text,
		   say_cores(verdict, headroom, pps));
}

const char *say_room(struct verdict *verdict, const struct headroom *busiest, double pps)
{
	const struct bounds *pct = &busiest->load_pct;

	if (!headroom_has_capacity(busiest) || pct->best == 100)
		return "";
	return say(verdict,
		   "There is CPU for about %s of this traffic (%s to %s). Twice the present rate "
		   "needs %s, at up to %d%% load. ",
		   units_scaled(percent(pps, pct->best), "pps").text,
		   units_scaled(percent(pps, pct->high), "pps").text,
		   units_scaled(percent(pps, pct->low), "pps").text,
		   say_cores(verdict, busiest, 2 * pps), PLANNED_LOAD_PCT);
}

double polled_pps(const struct dpdk *dpdk)
{
	uint64_t packets = 0;

	array_each(poller, &dpdk->pollers)
		packets += poller_traffic(dpdk, *poller);
	return per_second(packets, period_ns(dpdk->polling));
}

void add_cost_evidence(struct finding *finding, const struct headroom *headroom)
{
	finding_evidence(finding, "load", headroom->load_pct.best, "%");
	finding_evidence(finding, "cost of a packet", headroom->packet_ns.best, "ns");
	finding_evidence(finding, "cost of a burst", headroom->burst_ns.best, "ns");
}

/* A backlog has findings of its own. */
static double tight_load_pct(const struct poller *poller)
{
	if (!has_little_room(&poller->headroom) ||
	    poller_backlog_pct(poller) >= SATURATED_BACKLOG_PCT)
		return 0;
	return poller->headroom.load_pct.best;
}

static struct finding *add_little_headroom(struct verdict *verdict, const char *who,
					   const struct headroom *headroom, double pps)
{
	struct finding *finding = finding_add(
		verdict, (struct finding){ .id = "little-headroom", .severity = SEVERITY_WARNING });

	finding->summary = say(verdict, "%s has little room left: it is at %s.", who,
			       say_load(verdict, headroom));
	finding->advice = say(verdict, "Add a core or tune it before the traffic grows.%s",
			      say_cores_needed(verdict, headroom, pps));
	add_cost_evidence(finding, headroom);
	return finding;
}

static void warn_of_receiving_cpu(struct verdict *verdict, const struct napi *napi)
{
	const struct napi_cpu *cpu = napi->most_loaded;

	if (cpu && has_little_room(&cpu->headroom) && !napi_cpu_is_saturated(cpu))
		add_little_headroom(verdict, say(verdict, "CPU %" PRIu64, cpu->cpu), &cpu->headroom,
				    napi_pps(&napi->total.counts));
}

void rule_little_headroom(struct verdict *verdict, const struct report *report)
{
	struct worst_poller worst = worst_poller(report, tight_load_pct, LITTLE_ROOM_LOAD_PCT);

	if (report->napi)
		warn_of_receiving_cpu(verdict, report->napi);
	if (!worst.poller)
		return;

	struct finding *finding = add_little_headroom(
		verdict, say(verdict, "Thread %s", say_thread(verdict, worst.poller->thread)),
		&worst.poller->headroom, polled_pps(&report->dpdk));

	finding->summary = say(verdict, "%s%s", finding->summary, say_others(verdict, worst.count));
}

struct move_words {
	const char *queue;
	const char *from, *to; /* the first begins a sentence */
	uint64_t from_cpu, to_cpu;
	const char *how;
};

static void advise_move(struct verdict *verdict, struct move_words words,
			const struct headroom *from, const struct move_loads *loads)
{
	struct finding *finding = finding_add(
		verdict, (struct finding){ .id = "move-queue", .severity = SEVERITY_WARNING });

	finding->summary = say(verdict, "%s is at %s, while %s is at %.0f%%.", words.from,
			       say_load(verdict, from), words.to, loads->to_pct - loads->queue_pct);
	finding->advice = say(verdict,
			      "Move %s from CPU %" PRIu64 " to CPU %" PRIu64
			      "%s: their loads would be about %.0f%% and %.0f%%.",
			      words.queue, words.from_cpu, words.to_cpu, words.how, loads->from_pct,
			      loads->to_pct);
	finding_evidence(finding, "the queue's load", loads->queue_pct, "%");
}

static void move_polled_queue(struct verdict *verdict, const struct queue_move *move)
{
	const struct move_words words = {
		.queue = say(verdict, "port %" PRIu64 " queue %" PRIu64, move->queue->id.port,
			     move->queue->id.queue),
		.from = say(verdict, "Thread %s", say_thread(verdict, move->from->thread)),
		.to = say(verdict, "thread %s", say_thread(verdict, move->to->thread)),
		.from_cpu = move->from->thread->cpu,
		.to_cpu = move->to->thread->cpu,
		.how = "",
	};

	advise_move(verdict, words, &move->from->headroom, &move->loads);
}

static void move_interrupt(struct verdict *verdict, const struct napi *napi)
{
	const struct napi_move *move = &napi->move;
	const struct move_words words = {
		.queue = say(verdict, "%s queue %" PRIu64, move->nic->name, move->queue->queue),
		.from = say(verdict, "CPU %" PRIu64, move->queue->cpu),
		.to = say(verdict, "CPU %" PRIu64, move->to->cpu),
		.from_cpu = move->queue->cpu,
		.to_cpu = move->to->cpu,
		.how = ", by its interrupt's smp_affinity_list in /proc/irq",
	};

	advise_move(verdict, words, &napi->most_loaded->headroom, &move->loads);
}

void rule_move_queue(struct verdict *verdict, const struct report *report)
{
	if (report->dpdk.move.queue)
		move_polled_queue(verdict, &report->dpdk.move);
	if (report->napi && report->napi->move.queue)
		move_interrupt(verdict, report->napi);
}
