#include "analyze/calls.h"

#include <sys/param.h>

#include "analyze/outliers.h"
#include "base/histogram.h"

static struct timed_function *timed_function(struct calls *calls, uint64_t id)
{
	struct timed_function *function =
		table_get(&calls->by_id, &id, sizeof(id), sizeof(*function));

	if (!function->about.name) {
		function->about = (struct timed_function_record){
			.id = id, .name = "[unknown]", .module = "", .counters = "", .note = ""
		};
		*array_push(&calls->functions) = function;
	}
	return function;
}

void calls_describe(struct calls *calls, const struct timed_function_record *record)
{
	struct timed_function_record *about = &timed_function(calls, record->id)->about;

	*about = *record;
	about->name = arena_string(&calls->memory, record->name);
	about->module = arena_string(&calls->memory, basename(record->module));
	about->counters = arena_string(&calls->memory, record->counters);
	about->note = arena_string(&calls->memory, record->note);
}

/* Returns how many were added in all. */
static uint64_t add_counts(count_list *sum, struct counts more, size_t limit)
{
	uint64_t total = 0;

	for (size_t i = 0; i < MIN(more.count, limit); i++) {
		*array_slot(sum, i) += more.items[i];
		total += more.items[i];
	}
	return total;
}

static uint64_t add_calls(struct call_sum *sum, struct latency *latency,
			  const struct calls_record *record)
{
	uint64_t count = add_counts(&sum->durations, record->durations, HISTOGRAM_BUCKETS);

	sum->total_ticks += record->total_ticks;
	sum->max_ticks = MAX(sum->max_ticks, record->max_ticks);
	latency->count += count;
	latency->slow += record->outliers_dropped;
	return count;
}

static double quantile_ns(const struct timed_function *function, const struct call_sum *sum,
			  double share)
{
	double ticks = histogram_quantile(sum->durations.items, sum->durations.count, share);

	return function_ns(function, ticks > sum->max_ticks ? sum->max_ticks : ticks);
}

static void summarise(const struct timed_function *function, const struct call_sum *sum,
		      struct latency *latency)
{
	latency->mean_ns = function_ns(function, ratio(sum->total_ticks, latency->count));
	latency->p50_ns = quantile_ns(function, sum, 0.5);
	latency->p90_ns = quantile_ns(function, sum, 0.9);
	latency->p99_ns = quantile_ns(function, sum, 0.99);
	latency->p999_ns = quantile_ns(function, sum, 0.999);
	latency->p9999_ns = quantile_ns(function, sum, 0.9999);
	latency->max_ns = latency->count ? function_ns(function, sum->max_ticks) : NAN;
}

/* Only the interval being filled has a histogram, or hundreds of functions would be dear. */
static void close_interval(struct timed_function *function, struct latency *interval)
{
	summarise(function, &function->interval_sum, interval);
	array_free(&function->interval_sum.durations);
	function->interval_sum = (struct call_sum){ 0 };
}

void calls_add(struct calls *calls, const struct record *record, const struct timeline *timeline)
{
	const struct calls_record *more = &record->calls;
	struct timed_function *function = timed_function(calls, more->function);
	size_t intervals = function->series.count;
	struct latency *interval = series_at(&function->series, timeline, record);
	struct thread_calls *thread =
		table_get(&function->threads, &more->tid, sizeof(more->tid), sizeof(*thread));

	if (intervals && function->series.count > intervals)
		close_interval(function, interval - 1);
	add_calls(&function->interval_sum, interval, more);
	thread->tid = more->tid;
	thread->count += add_calls(&function->sum, &function->latency, more);
	function->threshold_ns = more->threshold_ns ?: function->threshold_ns;
	function->outliers_dropped += more->outliers_dropped;
	add_counts(&function->calls_by_gap, more->calls_by_gap, CALL_GAP_GROUPS);
	add_counts(&function->slow_by_gap, more->slow_by_gap, CALL_GAP_GROUPS);
	add_counts(&function->usual_ticks_by_gap, more->usual_ticks_by_gap, CALL_GAP_GROUPS);
	add_counts(&function->usual_counters, more->counters, more->counters.count);
	function->counted_calls += more->counted_calls;
}

static struct counts keep_counts(struct arena *memory, struct counts counts)
{
	size_t bytes = counts.count * sizeof(*counts.items);

	if (bytes)
		counts.items = memcpy(arena_alloc(memory, bytes), counts.items, bytes);
	return counts;
}

void calls_add_slow(struct calls *calls, const struct record *record)
{
	struct timed_function *function = timed_function(calls, record->slow_call.function);
	struct outlier *outlier = array_push(&function->outliers);
	struct slow_call_record *call = &outlier->call;

	outlier->start_ns = record->time_ns - record->span_ns;
	outlier->duration_ns = record->span_ns;
	*call = record->slow_call;
	call->callee = *call->callee ? arena_string(&calls->memory, call->callee) : "";
	call->arguments = keep_counts(&calls->memory, call->arguments);
	call->counters = keep_counts(&calls->memory, call->counters);
}

static void count_slow_by_interval(struct timed_function *function, const struct timeline *timeline)
{
	size_t index = 0;

	function->latency.slow += function->outliers.count;
	if (!function->series.count)
		return;
	array_each(outlier, &function->outliers) {
		while (index + 1 < function->series.count &&
		       timeline->origin_ns + function->series.items[index + 1].start_ns <=
			       outlier->start_ns)
			index++;
		function->series.items[index].slow++;
	}
}

static int most_lost_first(const void *left, const void *right)
{
	const struct timed_function *a = *(struct timed_function *const *)left,
				    *b = *(struct timed_function *const *)right;

	return COMPARE(b->lost_ns, a->lost_ns) ?: COMPARE(b->latency.count, a->latency.count) ?: COMPARE(a->about.id, b->about.id);
}

void calls_finish(struct calls *calls, const struct timeline *timeline, uint64_t duration_ns,
		  double tick_ns)
{
	array_each(item, &calls->functions) {
		struct timed_function *function = *item;

		if (function->series.count)
			close_interval(function,
				       &function->series.items[function->series.count - 1]);
		summarise(function, &function->sum, &function->latency);
		outliers_explain(function, calls);
		outliers_find_beats(function, duration_ns, tick_ns);
		count_slow_by_interval(function, timeline);
	}
	array_sort(&calls->functions, most_lost_first);
}

void calls_free(struct calls *calls)
{
	table_each(struct timed_function, function, &calls->by_id) {
		array_free(&function->sum.durations);
		array_free(&function->interval_sum.durations);
		array_free(&function->series);
		table_free(&function->threads);
		array_free(&function->outliers);
		array_free(&function->worst);
		array_free(&function->causes);
		array_free(&function->gaps);
		array_free(&function->counters);
		array_free(&function->beats);
		array_free(&function->calls_by_gap);
		array_free(&function->slow_by_gap);
		array_free(&function->usual_ticks_by_gap);
		array_free(&function->usual_counters);
	}
	array_free(&calls->functions);
	table_free(&calls->by_id);
	kernel_events_free(&calls->kernel);
	arena_free(&calls->memory);
}

const char *call_method_name(uint64_t method)
{
	static const char *const names[] = {
		[CALL_PATCHED] = "patch", [CALL_REGION] = "region", [CALL_UPROBE] = "uprobe"
	};

	return method < LENGTH(names) ? names[method] : NULL;
}
