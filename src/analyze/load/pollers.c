#include "analyze/load/pollers.h"

#include "analyze/report.h"

/* An empty poll takes tens of nanoseconds. A loop this slow is doing something else as well. */
#define OTHER_WORK_NS_PER_EMPTY_POLL 2000
#define OTHER_WORK_PCT 10

#define USED_UP_BACKLOG_PCT 99

static bool has_other_work(const struct poller *poller)
{
	const struct poll_counts *counts = &poller->counts;
	double idle_pct = (100 - polls_busy_pct(counts)) * thread_running_pct(&poller->time) / 100;
	double idle_ns = idle_pct / 100 * (double)period_ns(counts->period);

	/* One that sleeps when it finds nothing has time to spare, whatever else it does. */
	if (2 * thread_blocked_pct(&poller->time) > 100 - polls_busy_pct(counts))
		return false;
	return idle_pct >= OTHER_WORK_PCT &&
	       ratio(idle_ns - (double)counts->stall_ns, counts->empty_polls) >=
		       OTHER_WORK_NS_PER_EMPTY_POLL;
}

static struct timed_bursts timed_bursts(const struct poll_counts *counts)
{
	return (struct timed_bursts){ counts->timed_bursts, counts->timed_packets,
				      counts->timed_busy_ns };
}

static void fit_queues(struct poller *poller)
{
	size_t count = poller->queues.count;
	struct batch_times *times = alloc_zeroed(count, sizeof(*times));

	for (size_t i = 0; i < count; i++) {
		const struct rx_queue *queue = poller->queues.items[i];

		times[i] = (struct batch_times){ queue->batches.items, queue->timed_polls.items,
						 queue->timed_ns.items, queue->batches.count };
	}

	double timing_ns = cost_of_timing_ns(
		times, count, (double)poller->stall_watched_ns - (double)poller->counts.stall_ns);

	for (size_t i = 0; i < count; i++) {
		struct rx_queue *queue = poller->queues.items[i];

		queue->cost = cost_fit(&times[i], timing_ns);
		array_each(counts, &queue->series)
			cost_note_pace(&queue->cost, timed_bursts(counts));
	}
	free(times);
}

/* Stalls take from what a thread can do, but not naps that it takes for want of packets. */
static double lost_share(const struct poller *poller, const struct poll_counts *counts)
{
	double blocked_pct = fmax(thread_blocked_pct(&poller->unpaused_time), 0);
	double unwilling = 1 - fmin(ratio(blocked_pct, poller_stall_pct(poller)), 1);

	return unwilling * ratio(counts->stall_ns, period_ns(counts->period));
}

static struct queue_work work_of(const struct rx_queue *queue, uint64_t packets, double pace)
{
	return (struct queue_work){ &queue->cost, (double)packets, (double)queue->full_batch,
				    pace };
}

static struct headroom headroom_in(const struct poller *poller, const struct poll_counts *interval,
				   struct queue_work *work)
{
	size_t count = 0;

	array_each(each, &poller->queues) {
		const struct rx_queue *queue = *each;
		const struct poll_counts *counts = polls_at(&queue->series, interval->start_ns);

		if (counts)
			work[count++] = work_of(queue, counts->packets,
						cost_pace(&queue->cost, timed_bursts(counts)));
	}
	return headroom_of(work, count, (double)period_ns(interval->period),
			   lost_share(poller, interval));
}

static void find_headroom(struct poller *poller)
{
	size_t count = poller->queues.count;
	struct queue_work *work = alloc_zeroed(count, sizeof(*work));
	double span_ns = (double)period_ns(poller->counts.period);
	double lost = lost_share(poller, &poller->counts);

	fit_queues(poller);
	for (size_t i = 0; i < count; i++) {
		struct rx_queue *queue = poller->queues.items[i];

		work[i] = work_of(queue, queue->counts.packets, 1);
		queue->headroom = headroom_of(&work[i], 1, span_ns, lost);
	}
	poller->headroom = headroom_of(work, count, span_ns, lost);
	array_each(interval, &poller->series)
		*array_push(&poller->headroom_series) = headroom_in(poller, interval, work);
	free(work);
}

static void decline(struct poller *poller, const char *why)
{
	poller->headroom = headroom_declined(why);
	array_each(queue, &poller->queues)
		(*queue)->headroom = poller->headroom;
	for (size_t i = 0; i < poller->series.count; i++)
		*array_push(&poller->headroom_series) = poller->headroom;
}

/* Where packets were always waiting, nothing need be estimated. */
static void note_backlogs(struct poller *poller)
{
	array_each(queue, &poller->queues) {
		if (poller_pct(poller, (*queue)->backlog_ns) >= USED_UP_BACKLOG_PCT)
			headroom_use_up(&poller->headroom, polls_rx_pps(&poller->counts));
	}
	for (size_t i = 0; i < poller->series.count; i++)
		if (polls_full_pct(&poller->series.items[i]) >= USED_UP_BACKLOG_PCT)
			headroom_use_up(&poller->headroom_series.items[i],
					polls_rx_pps(&poller->series.items[i]));
}

static double load_pct(const struct poller *poller)
{
	return poller->headroom.load_pct.best;
}

static const struct poller *least_loaded(const struct report *report, const struct poller *from)
{
	const struct poller *least = NULL;

	array_each(each, &report->dpdk.pollers) {
		const struct thread *thread = (*each)->thread;

		if (thread->pid == from->thread->pid && load_pct(*each) < load_pct(least ?: from) &&
		    !from->has_event_port && !(*each)->has_event_port &&
		    move_is_possible(report, from->thread->cpu, thread->cpu))
			least = *each;
	}
	return least;
}

static struct queue_move best_move(const struct report *report, const struct poller *from)
{
	struct queue_move move = { .from = from, .to = least_loaded(report, from) };

	if (!move.to)
		return move;
	array_each(queue, &from->queues)
		if (move_weigh(&move.loads, (*queue)->headroom.load_pct.best, load_pct(from),
			       load_pct(move.to)))
			move.queue = *queue;
	return move;
}

void pollers_find_headroom(struct report *report)
{
	struct dpdk *dpdk = &report->dpdk;

	array_each(each, &dpdk->pollers) {
		struct poller *poller = *each;

		poller->has_other_work = has_other_work(poller);
		if (poller->has_other_work)
			decline(poller, "it has other work than its Rx queues");
		else
			find_headroom(poller);
		note_backlogs(poller);
		if (!poller->headroom.declined &&
		    (!dpdk->most_loaded || load_pct(poller) > load_pct(dpdk->most_loaded)))
			dpdk->most_loaded = poller;
	}
	if (dpdk->most_loaded)
		dpdk->move = best_move(report, dpdk->most_loaded);
}
