#include "analyze/outliers.h"

#include <sys/param.h>

/* A beat no slower than this many calls, or slow calls, is only the pace of the calls themselves.
 */
#define LEAST_CALLS_A_BEAT 4
/* An unseen pause of the host is a gap too, and the odd call after one passes for cold. */
#define COLD_CALLS_A_STRAY 10

#define AS_COUNTS(list) ((struct counts){ (list).items, (list).count })

static struct usual usual_of(const struct timed_function *function)
{
	return (struct usual){
		.duration_ns = function->latency.count ? function->latency.p50_ns : 0,
		.ticks_per_s = function->about.ticks_per_s,
		.calls_by_gap = AS_COUNTS(function->calls_by_gap),
		.slow_by_gap = AS_COUNTS(function->slow_by_gap),
		.usual_ticks_by_gap = AS_COUNTS(function->usual_ticks_by_gap),
		.counter_names = function->about.counters,
		.counted_calls = function->counted_calls,
		.counters = AS_COUNTS(function->usual_counters),
	};
}

static int earliest_first(const void *left, const void *right)
{
	const struct outlier *a = left, *b = right;

	return COMPARE(a->start_ns, b->start_ns) ?: COMPARE(a->call.tid, b->call.tid);
}

static int longest_first(const void *left, const void *right)
{
	const struct outlier *a = *(struct outlier *const *)left,
			     *b = *(struct outlier *const *)right;

	return COMPARE(b->duration_ns, a->duration_ns) ?: earliest_first(a, b);
}

static void total_causes(struct timed_function *function, double usual_ns)
{
	struct cause_tally tally = { 0 };

	array_each(outlier, &function->outliers) {
		const struct slow_call_record *call = &outlier->call;

		cause_tally_add(&tally, &outlier->why, outlier->duration_ns, usual_ns,
				call->flags & SLOW_CALL_HAS_CPU ? call->cpu : UINT64_MAX);
	}
	cause_tally_finish(&tally, &function->causes);
	array_each(total, &function->causes)
		function->lost_ns += total->lost_ns;
}

static void tabulate_gaps(struct timed_function *function, const struct usual *usual)
{
	uint64_t kept[CALL_GAP_GROUPS] = { 0 }, kept_ns[CALL_GAP_GROUPS] = { 0 };

	array_each(outlier, &function->outliers) {
		double ticks = outlier->call.gap_ns * (function->about.ticks_per_s / 1e9);
		int group = ticks >= 1 ? MIN(ilogb(ticks), CALL_GAP_GROUPS - 1) : 0;

		kept[group] += outlier->call.gap_ns > 0;
		kept_ns[group] += outlier->call.gap_ns ? outlier->duration_ns : 0;
	}
	for (size_t group = 0; group < usual->calls_by_gap.count; group++) {
		uint64_t calls = usual->calls_by_gap.items[group],
			 slow = counts_at(usual->slow_by_gap, group);
		/* The slow calls that were kept stand for any that were not. */
		double slow_ns = slow ? slow * ratio(kept_ns[group], kept[group]) : 0;
		double usual_ns =
			function_ns(function, counts_at(usual->usual_ticks_by_gap, group));

		if (calls)
			*array_push(&function->gaps) =
				(struct gap_row){ function_ns(function, ldexp(1, (int)group)),
						  calls, slow, (usual_ns + slow_ns) / calls };
	}
}

static void find_cold_gap(struct timed_function *function)
{
	time_list gaps = { 0 };

	array_each(outlier, &function->outliers)
		if (outlier->why.cause == CAUSE_COLD)
			*array_push(&gaps) = outlier->call.gap_ns;
	time_list_sort(&gaps);

	size_t strays = gaps.count / COLD_CALLS_A_STRAY;
	function->cold_gap_ns = gaps.count ? (double)gaps.items[strays] : NAN;
	array_free(&gaps);
}

/* An interrupt evicts caches and TLBs too, and its misses would pass for the call's own. */
static bool counts_are_its_own(const struct outlier *outlier)
{
	return outlier->call.flags & SLOW_CALL_HAS_COUNTERS &&
	       !(outlier->call.flags & SLOW_CALL_INTERRUPTED) && !outlier->why.event_count;
}

static void compare_counters(struct timed_function *function, const struct usual *usual,
			     struct arena *memory)
{
	char *names = arena_string(memory, function->about.counters), *rest;

	for (char *name = strtok_r(names, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest)) {
		size_t index = function->counters.count;
		double sum = 0, count = 0;

		array_each(outlier, &function->outliers) {
			if (counts_are_its_own(outlier)) {
				sum += counts_at(outlier->call.counters, index);
				count++;
			}
		}
		*array_push(&function->counters) = (struct counter_row){
			name, ratio(counts_at(usual->counters, index), usual->counted_calls),
			ratio(sum, count)
		};
	}
}

void outliers_explain(struct timed_function *function, struct calls *calls)
{
	struct usual usual = usual_of(function);

	array_sort(&function->outliers, earliest_first);
	array_each(outlier, &function->outliers) {
		struct slow_interval interval = { outlier->call.tid,
						  outlier->start_ns + outlier->duration_ns,
						  outlier->duration_ns, &outlier->call };

		outlier->why = cause_attribute(&calls->kernel, &interval, &usual);
		*array_push(&function->worst) = outlier;
	}
	array_sort(&function->worst, longest_first);
	total_causes(function, usual.duration_ns);
	tabulate_gaps(function, &usual);
	find_cold_gap(function);
	compare_counters(function, &usual, &calls->memory);
}

/* The tick can preempt, and without root it shows as some interrupt or as nothing at all. */
static bool could_be_the_tick(enum cause cause)
{
	return cause == CAUSE_TIMER || cause == CAUSE_INTERRUPT || cause == CAUSE_SOFTIRQ ||
	       cause == CAUSE_PREEMPTED || cause == CAUSE_UNEXPLAINED;
}

static bool keep_beat(struct timed_function *function, struct call_beat found)
{
	if (found.beat.events)
		*array_push(&function->beats) = found;
	return found.beat.events;
}

/* A beat that is lost among all slow calls may stand out among those with one cause. */
static void find_beat_of_cause(struct timed_function *function, const struct cause_total *total,
			       double least_ns, time_list *beatless)
{
	time_list times = { 0 };

	array_each(outlier, &function->outliers)
		if (outlier->why.cause == total->cause)
			*array_push(&times) = outlier->start_ns;
	if (!keep_beat(function,
		       (struct call_beat){ .beat = beat_find(&times, least_ns), .total = total }))
		array_each(time_ns, &times)
			*array_push(beatless) = *time_ns;
	array_free(&times);
}

void outliers_find_beats(struct timed_function *function, uint64_t duration_ns, double tick_ns)
{
	struct call_beat tick = { .is_tick = true };
	time_list times = { 0 };

	if (!function->worst.count)
		return;

	double pace_ns = ratio((double)duration_ns * table_count(&function->threads),
			       function->latency.count);
	const struct outlier *median = function->worst.items[function->worst.count / 2];
	double least_ns = LEAST_CALLS_A_BEAT * fmax(pace_ns, median->duration_ns);

	array_each(outlier, &function->outliers)
		if (could_be_the_tick(outlier->why.cause))
			*array_push(&times) = outlier->start_ns;
	if (tick_ns >= least_ns)
		tick.beat = beat_take(&times, tick_ns);
	/* A beat of cold calls is only the pace of the program's bursts. */
	array_each(total, &function->causes)
		if (!could_be_the_tick(total->cause) && total->cause != CAUSE_COLD)
			find_beat_of_cause(function, total, least_ns, &times);
	time_list_sort(&times);
	keep_beat(function, (struct call_beat){ .beat = beat_find(&times, least_ns) });
	keep_beat(function, tick);
	array_free(&times);
}
