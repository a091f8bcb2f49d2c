/* Who feeds and drains a ring where no watchpoint saw it. Each guess needs a single candidate. */
#include "analyze/pipelines/pipelines.h"
#include "analyze/report.h"

#define MATCHING_RATE_PCT 3
#define LEAST_MATCHED_ENTRIES 1000
#define BUSY_PCT 50

static bool is_in_use(const struct ring *ring, enum ring_end end)
{
	return ring->is.kind == RING_OF_PROGRAM && ring->level.moved[end] >= LEAST_MATCHED_ENTRIES;
}

static bool match(double rate, double other)
{
	return percent(fabs(rate - other), rate) <= MATCHING_RATE_PCT;
}

/* In a chain every ring runs at the same rate, and so a rate says nothing of any one of them. */
static bool has_own_rate(const struct pipelines *pipelines, const struct ring *ring,
			 enum ring_end end)
{
	array_each(other, &pipelines->rings)
		if (*other != ring && is_in_use(*other, end) &&
		    match(ring_per_s(&ring->level, end), ring_per_s(&(*other)->level, end)))
			return false;
	return true;
}

static double sent_per_s(const struct dpdk *dpdk, const struct thread *thread)
{
	double sum = 0;

	array_each(queue, &dpdk->tx_queues)
		if ((*queue)->id.tid == thread->tid)
			sum += per_second((*queue)->counts.offered_packets,
					  period_ns((*queue)->counts.period));
	return sum;
}

static double received_per_s(const struct thread *thread)
{
	return thread->poller ? polls_rx_pps(&thread->poller->counts) : 0;
}

static struct thread *by_rate(const struct report *report, const struct ring *ring,
			      enum ring_end end)
{
	struct thread *only = NULL;
	size_t count = 0;

	array_each(thread, &report->threads.active) {
		double rate = end == RING_FEEDS ? received_per_s(*thread)
						: sent_per_s(&report->dpdk, *thread);

		if (match(ring_per_s(&ring->level, end), rate) && !count++)
			only = *thread;
	}
	return count == 1 ? only : NULL;
}

/* With one ring, one poller and one other busy thread, there is only one way to join them up. */
static void eliminate(struct ring *ring, const struct report *report)
{
	struct thread *found[RING_ENDS] = { 0 };
	size_t counts[RING_ENDS] = { 0 };

	array_each(thread, &report->threads.active) {
		const struct thread_time *time = &(*thread)->time;
		enum ring_end end = received_per_s(*thread) > 0 ? RING_FEEDS : RING_DRAINS;

		if (!table_find(&report->dpdk.programs, &(*thread)->pid, sizeof((*thread)->pid)))
			continue;
		if (end == RING_FEEDS ||
		    percent(time->running_ns + time->runnable_ns, time->watched_ns) >= BUSY_PCT) {
			found[end] = *thread;
			counts[end]++;
		}
	}
	if (counts[RING_FEEDS] != 1 || counts[RING_DRAINS] != 1 ||
	    ring_has_user(ring, RING_FEEDS, found[RING_DRAINS]) ||
	    ring_has_user(ring, RING_DRAINS, found[RING_FEEDS]))
		return;
	for (size_t end = 0; end < RING_ENDS; end++) {
		if (ring->users[end].basis == USERS_UNKNOWN) {
			*array_push(&ring->users[end].threads) = found[end];
			ring->users[end].basis = USERS_BY_ELIMINATION;
		}
	}
}

void pipelines_find_users(struct pipelines *pipelines, struct report *report)
{
	struct ring *last_in_use = NULL;
	size_t in_use = 0;

	/* The threads that were left out might be the better candidates. */
	if (!report->run.all_threads)
		return;
	array_each(ring, &pipelines->rings) {
		for (enum ring_end end = 0; end < RING_ENDS; end++) {
			struct ring_users *users = &(*ring)->users[end];
			struct thread *thread;

			if (users->basis == USERS_UNKNOWN && is_in_use(*ring, end) &&
			    has_own_rate(pipelines, *ring, end) &&
			    (thread = by_rate(report, *ring, end))) {
				*array_push(&users->threads) = thread;
				users->basis = USERS_BY_RATE;
			}
		}
		if (is_in_use(*ring, RING_DRAINS)) {
			last_in_use = *ring;
			in_use++;
		}
	}
	if (in_use == 1)
		eliminate(last_in_use, report);
}
