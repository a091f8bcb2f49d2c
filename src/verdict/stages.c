/* Pipelines: the stage that holds the others back, or that none does. */
#include "analyze/pipelines/pipelines.h"
#include "verdict/rules.h"

#define GIVE_IT_A_CPU "Give it a CPU of its own (taskset, a cpuset or isolcpus) with no CPU quota."

static const struct thread *first_user(const struct ring *ring, enum ring_end end)
{
	return ring->users[end].threads.count ? ring->users[end].threads.items[0] : NULL;
}

/* "thread worker (12)", or "thread worker (12), with 2 others," */
static const char *say_drainers(struct verdict *verdict, const struct ring *ring)
{
	const char *first = say_thread(verdict, first_user(ring, RING_DRAINS));
	size_t others = ring->users[RING_DRAINS].threads.count - 1;

	if (!others)
		return first;
	return say(verdict, "%s, with %zu other%s,", first, others, others > 1 ? "s" : "");
}

static const char *say_symptom(struct verdict *verdict, const struct ring *ring)
{
	double used = ring_mean_used(&ring->level);

	if (ring->condition == RING_FILLING)
		return say(verdict, "is filling and will be full in about %s",
			   units_time(1e9 * (double)(ring->is.capacity - ring->used_last) /
				      ring->room.fall_per_s)
				   .text);
	if (ring->condition == RING_HOLDS_POOL)
		return say(verdict, "holds %s buffers and so has emptied their pool",
			   units_count(llround(used)).text);
	return say(verdict, "is %s full", units_percent(ring_used_pct(ring, used)).text);
}

static struct thread_time drainers_time(const struct ring *ring, const struct report *report)
{
	struct period period =
		ring->condition == RING_BACKED_UP || ring->condition == RING_BACKED_UP_AT_TIMES
			? ring->backed_up_period
			: ring->level.period;
	struct thread_time sum = { 0 };

	array_each(thread, &ring->users[RING_DRAINS].threads) {
		struct thread_time time = thread_time_during(*thread, period, &report->timeline);

		thread_time_add(&sum, time.watched_ns ? &time : &(*thread)->time);
	}
	return sum;
}

/* What its feeders receive, if they put it nowhere else; or else what did go in. */
static double offered_per_s(const struct pipelines *pipelines, const struct ring *ring)
{
	double enqueued = ring_per_s(&ring->level, RING_FEEDS), received = 0;

	array_each(thread, &ring->users[RING_FEEDS].threads) {
		array_each(other, &pipelines->rings)
			if (*other != ring && ring_has_user(*other, RING_FEEDS, *thread))
				return enqueued;
		if ((*thread)->poller)
			received += polls_rx_pps(&(*thread)->poller->counts);
	}
	return fmax(received, enqueued);
}

/* Without a poller to show which way packets go, a ring that brings objects back looks the same. */
static bool may_be_free_list(const struct pipelines *pipelines, const struct ring *ring)
{
	const struct thread *feeder = first_user(ring, RING_FEEDS);

	if (!feeder || feeder->poller || ring->condition != RING_BACKED_UP)
		return false;
	array_each(other, &pipelines->rings)
		if (ring_has_user(*other, RING_DRAINS, feeder) &&
		    ring_has_user(*other, RING_FEEDS, first_user(ring, RING_DRAINS)))
			return true;
	return false;
}

/* Another that is behind may come after it, if nobody knows who feeds that. */
static bool is_surely_last(const struct pipelines *pipelines, const struct ring *ring)
{
	array_each(other, &pipelines->rings)
		if (*other != ring && ring_is_behind(*other) && !first_user(*other, RING_FEEDS))
			return false;
	return true;
}

static void add_ring_evidence(struct finding *finding, const struct ring *ring)
{
	finding_evidence(finding, "used", ring_used_pct(ring, ring_mean_used(&ring->level)), "%");
	finding_evidence(finding, "time backed up", ring_backed_up_pct(&ring->level), "%");
	finding_evidence(finding, "dequeued", ring_per_s(&ring->level, RING_DRAINS), "/s");
}

static void blame_cpu(struct verdict *verdict, struct finding *finding, const struct ring *ring,
		      double needed_threads)
{
	const char *hottest = say_hottest(verdict, first_user(ring, RING_DRAINS));

	finding->limit = LIMIT_CPU;
	finding->advice = say(verdict, "Tune %s, or add threads to this stage%s.",
			      hottest ?: "the functions that a recording with sampling would show",
			      needed_threads > (double)ring->users[RING_DRAINS].threads.count &&
					      needed_threads < MOST_STAGE_THREADS
				      ? say(verdict,
					    ": to take all that is received it needs %.0f, each "
					    "with a CPU to itself",
					    needed_threads)
				      : "");
}

/* A sentence for a summary's end, or "". */
static const char *say_preempted(struct verdict *verdict, const struct thread *thread,
				 const struct thread_time *time)
{
	double pct = thread ? thread_runnable_pct(thread, time) : NAN;

	if (!(pct >= HELD_BACK_PCT))
		return "";
	return say(verdict, " It is kept off its CPU for %s of the time.", units_percent(pct).text);
}

/* Says why the threads are too slow, and returns that in words for the summary's end. */
static const char *explain(struct verdict *verdict, struct finding *finding,
			   const struct ring *ring, const struct report *report)
{
	const struct thread *thread = first_user(ring, RING_DRAINS);
	struct thread_time time = drainers_time(ring, report);
	double blocked_pct = thread_blocked_pct(&time);
	double offered = offered_per_s(report->pipelines, ring);
	/* What they would take with their CPUs to themselves. */
	double able = percent(ring_per_s(&ring->level, RING_DRAINS), thread_running_pct(&time));

	finding_evidence(finding, "offered", offered, "/s");
	finding_evidence(finding, "running", thread_running_pct(&time), "%");
	if (!time.watched_ns) {
		finding->advice = "Report on all threads to see why.";
		return "";
	}
	if (blocked_pct >= SLEEPING_POLLER_PCT) {
		finding->limit = LIMIT_BLOCKED;
		finding->advice = "Take the sleep or lock out of its loop; 'whystall report' shows "
				  "where it waits.";
		return say(verdict, " It sleeps for %s of the time.",
			   units_percent(blocked_pct).text);
	}

	const char *preempted = say_preempted(verdict, thread, &time);
	if (*preempted && !(able < offered)) {
		finding->limit = LIMIT_STALLS;
		finding->advice = GIVE_IT_A_CPU;
		return preempted;
	}
	blame_cpu(verdict, finding, ring,
		  offered > SURELY_MORE * able
			  ? ceil(offered / able * (double)ring->users[RING_DRAINS].threads.count)
			  : 0);
	return preempted;
}

static void cannot_name(struct verdict *verdict, struct finding *finding, const struct ring *ring)
{
	finding->summary = say(verdict, "Ring '%s'%s %s, but whystall cannot tell %s.",
			       ring->is.name, ring->whose, say_symptom(verdict, ring),
			       ring->held_up ? "which stage is slow: each waits for the next"
					     : "which thread drains it");
	finding->advice = "Find the stage that dequeues from it, and look at that thread with "
			  "'whystall report --thread'.";
}

void rule_stage_behind(struct verdict *verdict, const struct report *report)
{
	const struct pipelines *pipelines = report->pipelines;
	const struct ring *ring = pipelines_worst_ring(pipelines);

	if (!ring_is_behind(ring))
		return;

	bool decided = verdict_is_decided(verdict),
	     waits_to_send = verdict_is(verdict, LIMIT_TX_QUEUE);
	struct finding *finding = finding_add(verdict, (struct finding){
							       .id = "stage-behind",
							       .severity = SEVERITY_CRITICAL,
							       .limit = LIMIT_UNKNOWN,
						       });

	add_ring_evidence(finding, ring);
	if (!first_user(ring, RING_DRAINS) || ring->held_up) {
		cannot_name(verdict, finding, ring);
		return;
	}

	const char *more = explain(verdict, finding, ring, report);
	finding->place_kind = PLACE_THREAD;
	finding->place = first_user(ring, RING_DRAINS)->tid;
	finding->summary = say(
		verdict,
		"%s %s does not keep up with ring '%s', which %s. It takes %s entries a second.%s",
		finding->limit == LIMIT_CPU && !decided ? "The CPU is the limit: thread" : "Thread",
		say_drainers(verdict, ring), ring->is.name, say_symptom(verdict, ring),
		units_scaled(ring_per_s(&ring->level, RING_DRAINS), "").text, more);
	if (waits_to_send)
		finding->advice = "It may only be waiting to send: deal with that first.";
	if (may_be_free_list(pipelines, ring))
		finding->advice =
			say(verdict,
			    "%s But if this ring only brings free objects back, it is full "
			    "when all is well.",
			    finding->advice);
	else if (ring->users[RING_DRAINS].basis == USERS_WATCHED && is_surely_last(pipelines, ring))
		finding->confidence = CONFIDENCE_OBSERVED;
}

/* Packets come in, and neither leave nor go on to another stage. */
static bool packets_go_nowhere(const struct report *report)
{
	uint64_t received = 0, sent = 0;

	array_each(poller, &report->dpdk.pollers)
		received += (*poller)->counts.packets - (*poller)->events;
	array_each(queue, &report->dpdk.tx_queues)
		sent += (*queue)->counts.offered_packets;
	return received >= LEAST_PACKETS && !sent && !pipelines_worst_ring(report->pipelines);
}

static bool has_emptied_pool(const struct pipelines *pipelines, const struct ring *ring)
{
	array_each(pool, &pipelines->pools)
		if ((*pool)->holder == ring)
			return true;
	return false;
}

void rule_ring_not_drained(struct verdict *verdict, const struct report *report)
{
	if (!report->pipelines)
		return;
	array_each(each, &report->pipelines->rings) {
		const struct ring *ring = *each;

		/* One that never moved may be a list of free objects that nobody needs. */
		if (ring->condition != RING_STUCK ||
		    !(ring->level.moved[RING_FEEDS] >= LEAST_PACKETS ||
		      packets_go_nowhere(report) || has_emptied_pool(report->pipelines, ring)))
			continue;

		struct finding *finding =
			finding_add(verdict, (struct finding){ .id = "ring-not-drained",
							       .severity = SEVERITY_CRITICAL,
							       .limit = LIMIT_UNKNOWN });
		finding->summary =
			say(verdict, "Ring '%s'%s holds %s entries, and %s.", ring->is.name,
			    ring->whose, units_count(ring->used_last).text,
			    first_user(ring, RING_DRAINS)
				    ? say(verdict, "thread %s has stopped taking from it",
					  say_drainers(verdict, ring))
				    : "nothing takes from it");
		finding->advice = "See whether the stage that should drain it has ended, is stuck, "
				  "or was never started.";
		add_ring_evidence(finding, ring);
		return;
	}
}

void rule_ring_full_at_times(struct verdict *verdict, const struct report *report)
{
	const struct ring *ring = pipelines_worst_ring(report->pipelines);

	if (!ring || ring->condition != RING_BACKED_UP_AT_TIMES)
		return;

	double from_s = timeline_seconds(&report->timeline, ring->backed_up_period.from_ns);
	double to_s = timeline_seconds(&report->timeline, ring->backed_up_period.to_ns);
	struct thread_time time = drainers_time(ring, report);
	const char *preempted = say_preempted(verdict, first_user(ring, RING_DRAINS), &time);
	struct finding *finding = finding_add(verdict, (struct finding){
							       .id = "ring-full-at-times",
							       .severity = SEVERITY_WARNING,
							       .limit = LIMIT_STALLS,
						       });

	finding->summary = say(
		verdict,
		"Ring '%s' is backed up for %s of the time, between %.1f and %.1f s: %s falls "
		"behind then.%s",
		ring->is.name, units_percent(ring_backed_up_pct(&ring->level)).text, from_s, to_s,
		first_user(ring, RING_DRAINS)
			? say(verdict, "thread %s", say_drainers(verdict, ring))
			: "the stage that drains it",
		preempted);
	finding->advice = *preempted ? GIVE_IT_A_CPU
				     : say(verdict,
					   "Look at that stretch alone: 'whystall report --from "
					   "%.1f --to %.1f'. "
					   "A larger ring rides out bursts.",
					   from_s, to_s);
	add_ring_evidence(finding, ring);
}

const char *say_later_stages(struct verdict *verdict, const struct report *report)
{
	const struct ring *ring = pipelines_worst_ring(report->pipelines);

	if (!ring)
		return NULL;
	return say(verdict,
		   "The program's room may be less than its pollers': %s drains ring '%s', and "
		   "looks the same however little it has left.",
		   first_user(ring, RING_DRAINS)
			   ? say(verdict, "thread %s", say_drainers(verdict, ring))
			   : "another stage",
		   ring->is.name);
}
