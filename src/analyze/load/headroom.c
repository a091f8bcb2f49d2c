#include "analyze/load/headroom.h"

#include "base/units.h"

#define WIDEST_RANGE_POINTS 60
#define UNSTEADY_MARGIN 1.4
/* How far the cost of a queue that was hardly timed may be from that of the busiest one. */
#define BORROWED_MARGIN 3
#define MOST_LOST_SHARE 0.99

static const struct bounds unknown = { NAN, NAN, NAN };

struct headroom headroom_declined(const char *why)
{
	return (struct headroom){ why, unknown, unknown, unknown, unknown };
}

void headroom_use_up(struct headroom *headroom, double pps)
{
	headroom->declined = NULL;
	headroom->load_pct = (struct bounds){ 100, 100, 100 };
	headroom->capacity_pps = (struct bounds){ pps, pps, pps };
}

/* The time that the packets would take if the busiest queue's bursts were full. */
struct demand {
	double packets_ns;
	double rounds_ns;
	double burst_ns; /* the mean over packets */
};

struct traffic {
	double packets;
	double rounds; /* of the loop, at the fewest */
	const struct queue_work *busiest_fitted;
};

static struct traffic traffic_of(const struct queue_work *queues, size_t count)
{
	struct traffic traffic = { 0 };

	for (const struct queue_work *queue = queues; queue < queues + count; queue++) {
		traffic.packets += queue->packets;
		traffic.rounds = fmax(traffic.rounds, ratio(queue->packets, queue->burst_limit));
		if (queue->cost->fitted && queue->packets > 0 &&
		    (!traffic.busiest_fitted || queue->packets > traffic.busiest_fitted->packets))
			traffic.busiest_fitted = queue;
	}
	return traffic;
}

static struct demand demand_of(const struct queue_work *queues, size_t count,
			       const struct traffic *traffic, enum cost_case which)
{
	struct demand demand = { 0 };

	for (const struct queue_work *queue = queues; queue < queues + count; queue++) {
		const struct queue_work *model =
			queue->cost->fitted ? queue : traffic->busiest_fitted;
		const struct cost_line *line = &model->cost->lines[which];
		double doubt = model == queue ? 1 : pow(BORROWED_MARGIN, (int)which - COST_BEST);
		double scale = model->pace * cost_margin(model->cost, which) * doubt *
			       exp(model->cost->log_corrections[which]);
		double bursts = fmin(queue->packets, traffic->rounds);

		demand.packets_ns += scale * line->packet_ns * queue->packets;
		demand.rounds_ns += scale * line->burst_ns * bursts +
				    queue->cost->empty_ns * (traffic->rounds - bursts);
		demand.burst_ns += model->pace * line->burst_ns * queue->packets / traffic->packets;
	}
	return demand;
}

static double load_pct(const struct demand *demand, double span_ns)
{
	return share_pct(demand->packets_ns + demand->rounds_ns, span_ns);
}

static const char *why_too_wide(const struct cost *cost)
{
	if (cost_margin(cost, COST_HIGH) >= UNSTEADY_MARGIN)
		return "its speed varied too much during the run";
	return "its batches vary too little in size to tell the cost of a packet from that of a "
	       "burst";
}

struct headroom headroom_of(const struct queue_work *queues, size_t count, double span_ns,
			    double lost_share)
{
	struct traffic traffic = traffic_of(queues, count);
	struct headroom headroom = headroom_declined(NULL);

	if (!traffic.packets) {
		headroom.load_pct = (struct bounds){ 0 };
		return headroom;
	}
	if (!traffic.busiest_fitted || !(span_ns > 0) || !traffic.rounds)
		return headroom_declined("too few of its polls with packets were timed");

	struct demand low = demand_of(queues, count, &traffic, COST_LOW);
	struct demand best = demand_of(queues, count, &traffic, COST_BEST);
	struct demand high = demand_of(queues, count, &traffic, COST_HIGH);
	double left_ns = span_ns * (1 - fmin(fmax(lost_share, 0), MOST_LOST_SHARE));
	double best_pct = load_pct(&best, left_ns);
	struct bounds pct = { fmin(load_pct(&low, left_ns), best_pct), best_pct,
			      fmax(load_pct(&high, left_ns), best_pct) };
	double pps = per_second(traffic.packets, span_ns);

	if (pct.high - pct.low > WIDEST_RANGE_POINTS)
		return headroom_declined(why_too_wide(traffic.busiest_fitted->cost));
	headroom.load_pct = pct;
	headroom.capacity_pps = (struct bounds){ percent(pps, pct.high), percent(pps, pct.best),
						 percent(pps, pct.low) };
	headroom.packet_ns = (struct bounds){ low.packets_ns / traffic.packets,
					      best.packets_ns / traffic.packets,
					      high.packets_ns / traffic.packets };
	/* The more of the time is the burst's, the less a full one costs. */
	headroom.burst_ns = (struct bounds){ high.burst_ns, best.burst_ns, low.burst_ns };
	return headroom;
}
