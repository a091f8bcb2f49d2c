/*
 * Each round takes in the trials that are over, then reads the drops, and only then orders more: so
 * no trial follows one that cost a packet. The user may take minutes to agree, so the recording
 * opens with a baseline of its own, and each trial is sized by the rates of the moment.
 */
#include "live/squeeze/squeeze.h"

#include <sys/param.h>

#include "base/units.h"
#include "live/recorder.h"

#define FIRST_LOOK_NS (20 * NS_PER_MS)
#define BACKLOGGED_PCT 90

#define LEAST_HELD_PACKETS 64 /* two bursts: one to warm up, and one to time */
#define LEAST_SLICE_PACKETS 32
#define MOST_DRAINED_PACKETS 2048

/* Both in multiples of a trial's spin. A trial of delay takes up to 25. */
#define REST_PER_SPIN 10
#define DEADLINE_PER_SPIN 40

#define GOLDEN_RATIO 1.6180339887 /* its multiples spread most evenly */

static void nap(uint64_t ns)
{
	struct timespec time = clock_timespec(ns);

	nanosleep(&time, NULL);
}

static bool is_backlogged(const struct lane_sums *sums)
{
	return percent(sums->lead_full_polls, sums->lead_polls) >= BACKLOGGED_PCT;
}

static enum experiment choose(const struct squeezer *squeezer, const struct lane_sums *sums)
{
	/* With packets always waiting there is nothing to hold, and with loss no room to. */
	if (!squeezer->gauge.subject->can_hold || squeezer->said.flags & SQUEEZE_DROPS_STEADILY ||
	    is_backlogged(sums))
		return EXPERIMENT_DELAY;
	return EXPERIMENT_HOLD;
}

static double spin_ns(const struct squeezer *squeezer, size_t lane)
{
	return limit_spin_ns(squeezer->said.budget_ns, squeezer->said.most_packets,
			     squeezer->gauge.lanes.items[lane].peak_pps);
}

static void plan_lane(struct squeezer *squeezer, size_t lane, enum experiment wanted)
{
	const struct gauge *gauge = &squeezer->gauge;
	const struct lane_sums *sums = &gauge->lanes.items[lane];
	enum experiment experiment = wanted ?: choose(squeezer, sums);
	double pps = gauge_per_second(gauge, sums->packets);
	double needed_ns = experiment == EXPERIMENT_HOLD
				   ? per_second(LEAST_HELD_PACKETS,
						gauge_per_second(gauge, sums->lead_packets))
				   : LEAST_SLICE_PACKETS * squeeze_delay_ns(pps);
	bool fits = needed_ns <= (double)squeezer->said.budget_ns;

	*array_push(&squeezer->plans) = (struct lane_plan){
		.said = { .place = gauge->subject->lanes.items[lane].place,
			  .experiment = fits ? experiment : EXPERIMENT_NONE,
			  .baseline_pps = pps,
			  .needed_ns = isfinite(needed_ns) ? (uint64_t)needed_ns : 0 },
		.spin_ns = spin_ns(squeezer, lane),
		.backlogged = is_backlogged(sums),
		.lane = lane,
	};
}

static void take_baseline(struct gauge *gauge)
{
	struct subject *subject = gauge->subject;

	gauge_restart(gauge);
	nap(FIRST_LOOK_NS);
	gauge_read(gauge);
	subject->get_ready(subject);
	gauge_restart(gauge);
	while (gauge->read_ns < gauge->start_ns + SQUEEZE_BASELINE_NS) {
		nap(SQUEEZE_ROUND_NS);
		gauge_read(gauge);
	}
}

int squeezer_open(struct squeezer *squeezer, const struct squeeze_request *request,
		  struct error *err)
{
	*squeezer = (struct squeezer){ 0 };

	struct gauge *gauge = &squeezer->gauge;
	int rc = request->pid ? subject_open_dpdk(&gauge->subject, request->pid, err)
			      : subject_open_nic(&gauge->subject, request->nic, err);

	if (rc < 0)
		return rc;
	take_baseline(gauge);

	const struct subject *subject = gauge->subject;

	squeezer->said = (struct squeeze_record){
		.pid = request->pid,
		.nic = request->nic,
		.budget_ns = request->budget_ns,
		.most_packets = limit_packets(subject->ring_packets, subject->sees_drops),
		.ring_packets = subject->ring_packets,
		.flags = (subject->sees_drops ? SQUEEZE_SEES_DROPS : 0) |
			 (gauge_drops_steadily(gauge) ? SQUEEZE_DROPS_STEADILY : 0),
	};
	for (size_t lane = 0; lane < gauge->lanes.count; lane++)
		if (gauge->lanes.items[lane].lead_polls)
			plan_lane(squeezer, lane, request->experiment);
	return squeezer->plans.count ? 0 : subject->refuse_idle(gauge->subject, err);
}

static struct trial *trial_of(const struct squeezer *squeezer, const struct lane_plan *plan)
{
	return squeezer->gauge.subject->lanes.items[plan->lane].trial;
}

static bool is_over(const struct trial *trial)
{
	return __atomic_load_n(&trial->phase, __ATOMIC_ACQUIRE) == TRIAL_OVER;
}

/* A queue that never empties would wait for room for ever. The user was told of that backlog. */
static enum trial_phase first_phase(const struct gauge *gauge, const struct lane_plan *plan)
{
	if (plan->said.experiment == EXPERIMENT_HOLD)
		return TRIAL_HOLD_ORDERED;
	if (plan->backlogged && is_backlogged(&gauge->lanes.items[plan->lane]))
		return TRIAL_DELAY_ORDERED;
	return TRIAL_DELAY_AWAITS_ROOM;
}

static void order_trial(struct squeezer *squeezer, struct lane_plan *plan)
{
	const struct gauge *gauge = &squeezer->gauge;
	const struct lane *lane = &gauge->subject->lanes.items[plan->lane];
	double most_ns = spin_ns(squeezer, plan->lane);
	double allowed_ns = SQUEEZE_ROUND_NS + DEADLINE_PER_SPIN * most_ns;
	double delay_ns =
		squeeze_delay_ns(gauge_per_second(gauge, gauge->lanes.items[plan->lane].packets));
	double slice_packets = most_ns / delay_ns;
	bool holds = plan->said.experiment == EXPERIMENT_HOLD;

	if (plan->ordered || !lane->packets || gauge->read_ns < plan->due_ns ||
	    !is_over(lane->trial))
		return;
	*lane->trial = (struct trial){
		.lead_queue = lane->lead_queue,
		.deadline =
			gauge->subject->read_ticks() + (uint64_t)(allowed_ns * gauge->ticks_per_ns),
		.most_spin_ticks = (uint64_t)(most_ns * gauge->ticks_per_ns),
		.slice_packets = holds ? MOST_DRAINED_PACKETS : (uint64_t)slice_packets,
		.lead_in_packets = (int64_t)(slice_packets * plan->lead_in_share),
		.packet_delay = (uint64_t)ldexp(delay_ns * gauge->ticks_per_ns, TRIAL_DELAY_SHIFT),
	};
	__atomic_store_n(&lane->trial->phase, first_phase(gauge, plan), __ATOMIC_RELEASE);
	plan->ordered = true;
	plan->lead_in_share = fmod(plan->lead_in_share + GOLDEN_RATIO, 1);
	plan->due_ns = gauge->read_ns + (uint64_t)(REST_PER_SPIN * most_ns);
	squeezer->displaced_packets += squeezer->said.most_packets;
}

static uint64_t ticks_to_ns(const struct gauge *gauge, uint64_t ticks)
{
	return (uint64_t)fmin((double)ticks / gauge->ticks_per_ns, (double)INT64_MAX);
}

static void put_trial(struct squeezer *squeezer, struct lane_plan *plan, struct writer *writer)
{
	const struct gauge *gauge = &squeezer->gauge;
	struct trial trial = *trial_of(squeezer, plan);
	struct record record = {
		.type = RECORD_SQUEEZE_TRIAL,
		.time_ns = gauge->read_ns,
		.span_ns = subject_growth(&plan->put_ns, gauge->read_ns),
		.squeeze_trial = {
			.place = plan->said.place,
			.span_packets = subject_growth(&plan->put_packets,
						       gauge->lanes.items[plan->lane].packets),
			.spun_ns = ticks_to_ns(gauge, trial.spun_ticks),
			.plain_packets = trial.plain.packets,
			.plain_ns = ticks_to_ns(gauge, trial.plain.ticks),
			.delayed_packets = trial.delayed.packets,
			.delayed_ns = ticks_to_ns(gauge, trial.delayed.ticks),
		},
	};

	writer_put(writer, &record);
	plan->ordered = false;
}

static void describe(const struct squeezer *squeezer, struct writer *writer)
{
	uint64_t now_ns = clock_now_ns();

	writer_put(writer, &(struct record){ .type = RECORD_SQUEEZE,
					     .time_ns = now_ns,
					     .squeeze = squeezer->said });
	array_each(plan, &squeezer->plans)
		writer_put(writer, &(struct record){ .type = RECORD_SQUEEZE_LANE,
						     .time_ns = now_ns,
						     .squeeze_lane = plan->said });
}

/* A loss that the user was not told of when asked is never taken for the usual one. */
static void begin_trials(struct squeezer *squeezer, struct writer *writer)
{
	const struct gauge *gauge = &squeezer->gauge;

	if (squeezer->said.flags & SQUEEZE_DROPS_STEADILY) {
		squeezer->guard = drop_guard_for(gauge_per_second(gauge, gauge->all_drops));
		squeezer->said.lost_pps = gauge_per_second(gauge, gauge->upstream_drops);
	}
	array_each(plan, &squeezer->plans)
		plan->put_ns = gauge->start_ns;
	squeezer->earlier_upstream_drops = gauge->upstream_drops;
	squeezer->in_trials = true;
	describe(squeezer, writer);
}

static void cancel_trials(struct squeezer *squeezer)
{
	array_each(plan, &squeezer->plans)
		__atomic_store_n(&trial_of(squeezer, plan)->deadline, 0, __ATOMIC_RELAXED);
}

/* The flag that says why, or 0. */
static uint64_t reason_to_stop(struct squeezer *squeezer)
{
	const struct gauge *gauge = &squeezer->gauge;
	uint64_t displaced = squeezer->displaced_packets;

	squeezer->displaced_packets = 0;
	if (gauge->missed_drops && squeezer->said.flags & SQUEEZE_SEES_DROPS)
		return SQUEEZE_STOPPED_BLIND;
	/* Steady drops of another kind, as of refused Tx packets, excuse no loss from a ring. */
	if (gauge->upstream_drops > squeezer->earlier_upstream_drops &&
	    !(squeezer->said.lost_pps > 0))
		return SQUEEZE_STOPPED_BY_DROP;
	return drop_guard_trips(&squeezer->guard, gauge->drops, gauge->span_ns, displaced)
		       ? SQUEEZE_STOPPED_BY_DROP
		       : 0;
}

static bool run_round(struct squeezer *squeezer, struct writer *writer)
{
	struct gauge *gauge = &squeezer->gauge;

	array_each(plan, &squeezer->plans)
		if (plan->ordered && is_over(trial_of(squeezer, plan)))
			put_trial(squeezer, plan, writer);
	gauge_read(gauge);
	if (gauge->read_ns < gauge->start_ns + SQUEEZE_BASELINE_NS)
		return true;

	uint64_t reason = squeezer->in_trials ? reason_to_stop(squeezer) : 0;

	if (reason) {
		cancel_trials(squeezer);
		squeezer->said.flags |= reason;
		describe(squeezer, writer);
		return false;
	}
	if (!squeezer->in_trials)
		begin_trials(squeezer, writer);
	array_each(plan, &squeezer->plans)
		if (plan->said.experiment)
			order_trial(squeezer, plan);
	return true;
}

uint64_t squeezer_step(void *context, struct writer *writer)
{
	struct squeezer *squeezer = context;

	if (!squeezer->started) {
		squeezer->started = true;
		gauge_restart(&squeezer->gauge);
		describe(squeezer, writer);
	} else if (!run_round(squeezer, writer)) {
		return COMPANION_DONE;
	}
	return clock_now_ns() + SQUEEZE_ROUND_NS;
}

void squeezer_close(struct squeezer *squeezer)
{
	cancel_trials(squeezer);
	squeezer->gauge.subject->close(squeezer->gauge.subject);
	array_free(&squeezer->gauge.lanes);
	array_free(&squeezer->plans);
}
