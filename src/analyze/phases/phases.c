/* Turns the gauges into signals in which 1 is a change that matters, and names what is found. */
#include "analyze/phases/phases.h"

#include <stdio.h>
#include <sys/param.h>

#include "analyze/phases/split.h"
#include "analyze/report.h"
#include "base/clock.h"

#define SHORTEST_PHASE_NS (500 * NS_PER_MS)
/* A step this long is a mean of enough to be a phase by itself. */
#define TRUSTED_STEP_NS (2 * NS_PER_S)

/* The factors by which figures must change. A shared machine's speed alone swings by 2. */
#define RATE_FACTOR 2.5
#define CPUS_FACTOR 2.5
#define SLOW_CALLS_FACTOR 6
#define IPC_FACTOR 2.2
/* These are added first, so that next to nothing does not differ from nothing. */
#define SLIGHT_PPS 100
#define SLIGHT_SHARE_OF_PEAK 0.03
#define SLIGHT_CPUS 0.25
#define SLIGHT_SLOW_CALLS_PER_S 20
#define SLIGHT_CYCLES_SHARE 0.05
/* The shares of the time by which a state must change. */
#define STATE_SHARE 0.5
#define STARVED_SHARE 0.3

#define LIGHT_LOSS_SHARE 0.001
#define HEAVY_LOSS_SHARE 0.01
#define HARM_STEP 1.1F
#define HEAVY_SHARE_OF_PEAK 0.6
#define LIGHT_SHARE_OF_PEAK 0.25

enum signal {
	SIGNAL_HARM, /* a step for light loss, and two for heavy loss or a backlog */
	SIGNAL_POLLING,
	SIGNAL_RATE,
	SIGNAL_CPUS,
	SIGNAL_BUSIEST,
	SIGNAL_STARVED,
	SIGNAL_SLOW_CALLS,
	SIGNAL_IPC,
	SIGNALS
};

_Static_assert(SIGNALS == SPLIT_SIGNALS, "the splitter has room for each signal");

/* What is true of the whole run. */
struct scale {
	enum gauge packets; /* the best count that it has */
	double peaks[GAUGES];
};

static struct scale scale_of(const struct signals *signals)
{
	struct scale scale = { .packets = GAUGE_POLLED };

	array_each(moment, &signals->moments)
		for (size_t i = 0; i < GAUGES; i++)
			scale.peaks[i] = fmax(scale.peaks[i], moment->gauges[i]);
	while (scale.packets < GAUGE_PORT_PACKETS && !scale.peaks[scale.packets])
		scale.packets++;
	return scale;
}

static double slight_pps(const struct scale *scale)
{
	return SLIGHT_PPS + SLIGHT_SHARE_OF_PEAK * scale->peaks[scale->packets];
}

static float in_factors(double value, double factor)
{
	return value > 0 && isfinite(value) ? (float)(log(value) / log(factor)) : NAN;
}

static float in_shares(double share, double unit)
{
	return isnan(share) ? NAN : (float)(fmin(fmax(share, 0), 1) / unit);
}

static struct split_step step_of(const struct moment *moment, const struct scale *scale)
{
	const float *gauges = moment->gauges;
	double pps = gauges[scale->packets];
	double cpus = fmax(gauges[GAUGE_RUNNING], gauges[GAUGE_PROGRAM]) +
		      or_zero(gauges[GAUGE_RUNNABLE]);
	bool backlog = gauges[GAUGE_BACKLOG] >= STATE_SHARE;
	bool losing = gauges[GAUGE_LOST] > or_zero(pps) * LIGHT_LOSS_SHARE;
	bool overrun = backlog || gauges[GAUGE_LOST] > or_zero(pps) * HEAVY_LOSS_SHARE;
	bool counted = gauges[GAUGE_CYCLES] > scale->peaks[GAUGE_CYCLES] * SLIGHT_CYCLES_SHARE;

	return (struct split_step){ {
		[SIGNAL_HARM] = overrun	 ? 2 * HARM_STEP
				: losing ? HARM_STEP
					 : 0,
		[SIGNAL_POLLING] = in_shares(gauges[GAUGE_POLLING] > 0, STATE_SHARE),
		/* In overload, the rate follows the machine's speed and not the load. */
		[SIGNAL_RATE] = overrun ? NAN : in_factors(pps + slight_pps(scale), RATE_FACTOR),
		[SIGNAL_CPUS] = in_factors(cpus + SLIGHT_CPUS, CPUS_FACTOR),
		[SIGNAL_BUSIEST] = in_shares(gauges[GAUGE_BUSIEST], STATE_SHARE),
		[SIGNAL_STARVED] = in_shares(gauges[GAUGE_STARVED], STARVED_SHARE),
		[SIGNAL_SLOW_CALLS] =
			in_factors(or_zero(gauges[GAUGE_SLOW_CALLS]) + SLIGHT_SLOW_CALLS_PER_S,
				   SLOW_CALLS_FACTOR),
		[SIGNAL_IPC] = counted ? in_factors(ratio(gauges[GAUGE_INSTRUCTIONS],
							  gauges[GAUGE_CYCLES]),
						    IPC_FACTOR)
				       : NAN,
	} };
}

/* How far a stretch's signal is above the lowest of any stretch. */
static double above_lowest(const stretch_list *all, const struct stretch *stretch,
			   enum signal signal)
{
	double lowest = NAN;

	array_each(other, all)
		lowest = fmin(lowest, other->means[signal]);
	return stretch->means[signal] - lowest;
}

static bool changes(const stretch_list *all, enum signal signal)
{
	array_each(stretch, all)
		if (above_lowest(all, stretch, signal) >= 1)
			return true;
	return false;
}

static const char *label_traffic(const struct stretch *stretch, const struct scale *scale)
{
	double pps = pow(RATE_FACTOR, stretch->means[SIGNAL_RATE]) - slight_pps(scale);
	double share = pps / scale->peaks[scale->packets];

	if (pps < SLIGHT_PPS)
		return "idle";
	if (share < LIGHT_SHARE_OF_PEAK)
		return "light traffic";
	return share < HEAVY_SHARE_OF_PEAK ? "moderate traffic" : "heavy traffic";
}

static const char *label_work(const stretch_list *all, const struct stretch *stretch,
			      const struct scale *scale)
{
	const double *means = stretch->means;

	if (above_lowest(all, stretch, SIGNAL_SLOW_CALLS) >= 1)
		return "slow calls";
	if (means[SIGNAL_STARVED] >= 1)
		return "waiting for a CPU";
	if (scale->peaks[scale->packets] && !isnan(means[SIGNAL_RATE]))
		return label_traffic(stretch, scale);
	if (changes(all, SIGNAL_SLOW_CALLS))
		return "few slow calls";
	if (means[SIGNAL_BUSIEST] < 1 && !(pow(CPUS_FACTOR, means[SIGNAL_CPUS]) >= 1))
		return "waiting";
	if (changes(all, SIGNAL_IPC) && !isnan(means[SIGNAL_IPC]))
		return above_lowest(all, stretch, SIGNAL_IPC) >= 1 ? "high IPC" : "low IPC";
	return "computing";
}

static const char *label_aside(const struct report *report, const stretch_list *all,
			       const struct stretch *stretch)
{
	const struct run *run = &report->run;
	bool polled_before = false;

	for (const struct stretch *earlier = all->items; earlier < stretch; earlier++)
		polled_before |= earlier->means[SIGNAL_POLLING] >= 1;
	return !polled_before && run_has_its_start(run) && run->target_kind == TARGET_COMMAND
		       ? "start-up"
		       : "not polling";
}

static void list_phases(struct report *report, const stretch_list *all, const struct scale *scale)
{
	struct phases *phases = report->phases;
	uint64_t step_ns = phases->signals.step_ns;

	array_each(stretch, all) {
		struct phase *phase = array_push(&phases->all);

		phase->from_ns = phases->signals.first_ns + stretch->first * step_ns;
		phase->to_ns = phase->from_ns + stretch->count * step_ns;
		phase->is_mixed = stretch->is_mixed;
		phase->is_harmed = stretch->means[SIGNAL_HARM] >= 1;
		phase->is_aside = !phase->is_harmed && scale->peaks[GAUGE_POLLING] &&
				  stretch->means[SIGNAL_POLLING] < 1;
		if (phase->is_harmed)
			phase->label = "overload";
		else if (phase->is_aside)
			phase->label = label_aside(report, all, stretch);
		else
			phase->label = phase->is_mixed ? "mixed" : label_work(all, stretch, scale);
		if (stretch == all->items)
			phase->from_ns = report->run.from_ns;
		if (stretch == &all->items[all->count - 1])
			phase->to_ns = report->run.from_ns + report->run.duration_ns;
	}
}

static void find_phases(struct report *report)
{
	if (report->phases)
		signals_place_coarse_loss(&report->phases->signals);
	if (!report->phases || !report->phases->signals.moments.items)
		return;

	struct signals *signals = &report->phases->signals;
	size_t count = signals->moments.count;
	struct scale scale = scale_of(signals);
	struct split_step *steps = alloc_zeroed(count, sizeof(*steps));
	struct split_rules rules = {
		.least_steps = signals->step_ns >= TRUSTED_STEP_NS
				       ? 1
				       : MAX(SHORTEST_PHASE_NS / signals->step_ns, 2),
		.most_stretches = MOST_PHASES,
		.urgent_signals = 1 << SIGNAL_HARM,
	};

	for (size_t i = 0; i < count; i++)
		steps[i] = step_of(&signals->moments.items[i], &scale);
	signals_free(signals);

	stretch_list stretches = split_steps(steps, count, rules);
	if (stretches.count > 1)
		list_phases(report, &stretches, &scale);
	array_free(&stretches);
	free(steps);
}

static void free_phases(struct report *report)
{
	if (!report->phases)
		return;
	signals_free(&report->phases->signals);
	array_free(&report->phases->all);
}

const struct analysis phases_analysis = { signals_add, find_phases, free_phases };

struct figure phase_time(uint64_t time_ns)
{
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%.10g", round(seconds(time_ns) * 1e3) / 1e3);
	return figure;
}
