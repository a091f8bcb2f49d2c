/* Every figure leaves out the extreme trials, since one that was interrupted can read anything. */
#include "analyze/squeeze.h"

#include "analyze/numbers.h"
#include "analyze/report.h"

#define LEAST_HOLDS 5
#define LEAST_DELAYS 10
#define DECILE 0.1

/* A saturated CPU's following is 1, and that of one with room is 0. */
#define FOLLOWING_DIVIDE 0.5
#define FOLLOWING_MARGIN 0.15
#define MOST_FOLLOWING 2 /* a delay cannot do more: the traffic must have changed */

static const struct bounds unknown = { NAN, NAN, NAN };

static struct squeeze *squeeze_of(struct report *report)
{
	if (!report->squeeze)
		report->squeeze = alloc_zeroed(1, sizeof(*report->squeeze));
	return report->squeeze;
}

static struct squeezed *lane_of(struct report *report, uint64_t place)
{
	struct squeezed *lane =
		table_get(&squeeze_of(report)->lanes, &place, sizeof(place), sizeof(*lane));

	lane->said.place = place;
	return lane;
}

static void add_trial(struct squeezed *lane, const struct record *record)
{
	const struct squeeze_trial_record *trial = &record->squeeze_trial;
	double plain_ns = ratio(trial->plain_ns, trial->plain_packets);
	double delayed_ns = ratio(trial->delayed_ns, trial->delayed_packets);
	double delay_ns = ratio(trial->spun_ns, trial->delayed_packets);
	bool delays = lane->said.experiment == EXPERIMENT_DELAY;

	lane->trials++;
	lane->span_packets += trial->span_packets;
	lane->span_ns += record->span_ns;
	*array_push(&lane->spins_ns) = (double)trial->spun_ns;
	if (!(plain_ns > 0) || (delays && !(delayed_ns > 0 && delay_ns > 0)))
		return;
	lane->useful_trials++;
	*array_push(&lane->plain_pps) = per_second(1, plain_ns);
	if (!delays)
		return;
	*array_push(&lane->delays_ns) = delay_ns;
	*array_push(&lane->followings) = (delayed_ns - plain_ns) / delay_ns;
}

static void describe(struct report *report, const struct squeeze_record *record)
{
	struct squeeze_record *said = &squeeze_of(report)->said;

	*said = *record;
	said->nic = arena_string(&report->strings, record->nic);
}

static void take(struct report *report, const struct record *record)
{
	if (record->type == RECORD_SQUEEZE)
		describe(report, &record->squeeze);
	else if (record->type == RECORD_SQUEEZE_LANE)
		lane_of(report, record->squeeze_lane.place)->said = record->squeeze_lane;
	else if (record->type == RECORD_SQUEEZE_TRIAL)
		add_trial(lane_of(report, record->squeeze_trial.place), record);
}

/* The median, between the figures that leave this share outside at each end. */
static struct bounds bounds_of(trial_figures *figures, double outside)
{
	if (!figures->count)
		return unknown;
	array_sort(figures, smallest_first);

	const double *sorted = figures->items;
	size_t last = figures->count - 1, left_out = (size_t)(fmax(outside, 0) * (double)last);

	return (struct bounds){ sorted[left_out], (sorted[last / 2] + sorted[(last + 1) / 2]) / 2,
				sorted[last - left_out] };
}

/* A core that shares its hardware has two speeds, and a median would pick one of them. */
static struct bounds capacity_of(trial_figures *rates)
{
	struct bounds capacity = bounds_of(rates, DECILE);
	size_t quarter = rates->count / 4;
	double sum = 0;

	for (size_t i = quarter; i < rates->count - quarter; i++)
		sum += rates->items[i];
	capacity.best = sum / (double)(rates->count - 2 * quarter);
	return capacity;
}

static enum squeeze_outcome judge_delays(struct squeezed *lane)
{
	if (lane->useful_trials < LEAST_DELAYS)
		return SQUEEZE_TOO_FEW_TRIALS;
	/* How many trials lie below the true median is binomial: this is two deviations. */
	lane->following = bounds_of(&lane->followings, 0.5 - 1 / sqrt((double)lane->useful_trials));

	struct bounds following = lane->following;

	if (following.low > FOLLOWING_DIVIDE && following.best <= MOST_FOLLOWING &&
	    following.best >= FOLLOWING_DIVIDE + FOLLOWING_MARGIN)
		return SQUEEZE_FOLLOWS;
	if (following.high < FOLLOWING_DIVIDE &&
	    following.best <= FOLLOWING_DIVIDE - FOLLOWING_MARGIN)
		return SQUEEZE_IGNORES;
	return SQUEEZE_UNCLEAR;
}

static enum squeeze_outcome judge(struct squeezed *lane)
{
	if (lane->said.experiment == EXPERIMENT_DELAY)
		return judge_delays(lane);
	if (lane->said.experiment != EXPERIMENT_HOLD)
		return SQUEEZE_TOO_LITTLE_TRAFFIC;
	return lane->useful_trials < LEAST_HOLDS ? SQUEEZE_TOO_FEW_TRIALS : SQUEEZE_MEASURED;
}

static void finish_lane(struct squeezed *lane)
{
	lane->pps = lane->span_ns ? per_second(lane->span_packets, lane->span_ns)
				  : lane->said.baseline_pps;
	lane->spin_ns = bounds_of(&lane->spins_ns, 0).best;
	lane->delay_ns = bounds_of(&lane->delays_ns, 0).best;
	lane->following = lane->capacity_pps = lane->load_pct = unknown;
	lane->outcome = judge(lane);
	if (lane->outcome == SQUEEZE_MEASURED || lane->outcome == SQUEEZE_FOLLOWS)
		lane->capacity_pps = capacity_of(&lane->plain_pps);
	lane->ns_per_packet = per_second(1, lane->capacity_pps.best);
	if (!isnan(lane->capacity_pps.best))
		lane->load_pct = (struct bounds){ share_pct(lane->pps, lane->capacity_pps.high),
						  share_pct(lane->pps, lane->capacity_pps.best),
						  share_pct(lane->pps, lane->capacity_pps.low) };
}

static void free_lane(struct squeezed *lane)
{
	array_free(&lane->spins_ns);
	array_free(&lane->plain_pps);
	array_free(&lane->delays_ns);
	array_free(&lane->followings);
}

static void finish(struct report *report)
{
	struct squeeze *squeeze = report->squeeze;

	if (!squeeze)
		return;
	squeeze->said.nic = squeeze->said.nic ?: "";
	table_each(struct squeezed, lane, &squeeze->lanes) {
		finish_lane(lane);
		free_lane(lane);
		if (!squeeze->said.pid)
			continue;
		lane->thread = report_selected_thread(report, lane->said.place);
		if (!lane->thread)
			table_remove(&squeeze->lanes, lane);
	}
}

static void free_squeeze(struct report *report)
{
	if (!report->squeeze)
		return;
	table_each(struct squeezed, lane, &report->squeeze->lanes)
		free_lane(lane);
	table_free(&report->squeeze->lanes);
	free(report->squeeze);
}

const struct analysis squeeze_analysis = { take, finish, free_squeeze };

const char *squeeze_outcome_name(enum squeeze_outcome outcome)
{
	static const char *const names[] = {
		[SQUEEZE_TOO_LITTLE_TRAFFIC] = "too-little-traffic",
		[SQUEEZE_TOO_FEW_TRIALS] = "too-few-trials",
		[SQUEEZE_UNCLEAR] = "unclear",
		[SQUEEZE_MEASURED] = "measured",
		[SQUEEZE_FOLLOWS] = "follows",
		[SQUEEZE_IGNORES] = "does-not-follow",
	};

	return names[outcome];
}

const char *squeeze_experiment_name(uint64_t experiment)
{
	if (experiment == EXPERIMENT_HOLD)
		return "hold";
	return experiment == EXPERIMENT_DELAY ? "delay" : "none";
}
