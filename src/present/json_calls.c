/* The JSON report's timed calls. */
#include <inttypes.h>

#include "base/histogram.h"
#include "present/json_parts.h"

static void put_latency(json_t *object, const struct latency *latency)
{
	put_count(object, "count", latency->count);
	put_count(object, "slow_calls", latency->slow);
	put_rounded(object, "mean_ns", latency->mean_ns);
	put_rounded(object, "p50_ns", latency->p50_ns);
	put_rounded(object, "p90_ns", latency->p90_ns);
	put_rounded(object, "p99_ns", latency->p99_ns);
	put_rounded(object, "p999_ns", latency->p999_ns);
	put_rounded(object, "p9999_ns", latency->p9999_ns);
	put_rounded(object, "max_ns", latency->max_ns);
}

static void put_caller(json_t *object, const struct frame *frame)
{
	put_text(object, "caller", frame->function);
	if (frame->line) {
		put_text(object, "caller_file", frame->file);
		put_count(object, "caller_line", frame->line);
	}
}

/* As text, because a JSON reader may round a 64-bit number. */
static void put_arguments(json_t *object, struct counts arguments)
{
	json_t *list = put_array(object, "arguments");

	for (size_t i = 0; i < SLOW_CALL_ARGUMENTS; i++)
		json_array_append_new(list, json_sprintf("0x%" PRIx64, counts_at(arguments, i)));
}

void json_put_outlier(json_t *object, const struct report *report,
		      const struct timed_function *function, const struct outlier *outlier)
{
	const struct slow_call_record *call = &outlier->call;

	put_count(object, "tid", call->tid);
	put_count(object, "index", call->index);
	put_figure(object, "time_s", timeline_seconds(&report->timeline, outlier->start_ns));
	put_count(object, "duration_ns", outlier->duration_ns);
	put_attribution(object, &outlier->why, outlier->start_ns);
	put_known_count(object, "gap_ns", call->gap_ns);
	if (call->flags & SLOW_CALL_HAS_CPU)
		put_count(object, "cpu", call->cpu);
	if (outlier_caller(outlier))
		put_caller(object, outlier_caller(outlier));
	if (*call->callee) {
		put_text(object, "callee", call->callee);
		put_count(object, "callee_ns", call->callee_ns);
	}
	if (call->flags & SLOW_CALL_HAS_ARGUMENTS)
		put_arguments(object, call->arguments);
	if (call->flags & SLOW_CALL_HAS_COUNTERS) {
		json_t *counters = put_object(object, "counters");

		for (size_t i = 0; i < function->counters.count; i++)
			put_count(counters, function->counters.items[i].name,
				  counts_at(call->counters, i));
	}
}

static void put_distribution(json_t *object, const struct timed_function *function)
{
	json_t *list = put_array(object, "histogram");

	for (unsigned bucket = 0; bucket < function->sum.durations.count; bucket++) {
		if (!function->sum.durations.items[bucket])
			continue;

		json_t *item = push_object(list);
		put_figure(item, "from_ns", function_ns(function, histogram_floor(bucket)));
		put_figure(item, "to_ns", function_ns(function, histogram_floor(bucket + 1)));
		put_count(item, "count", function->sum.durations.items[bucket]);
	}
	list = put_array(object, "intervals");
	array_each(latency, &function->series)
		put_latency(push_interval(list, latency->start_ns), latency);
	list = put_array(object, "threads");
	table_each(struct thread_calls, thread, &function->threads) {
		json_t *item = push_object(list);

		put_count(item, "tid", thread->tid);
		put_count(item, "count", thread->count);
	}
}

static void put_beat(json_t *object, const struct call_beat *found)
{
	put_rounded(object, "period_ns", found->beat.period_ns);
	put_count(object, "slow_calls", found->beat.events);
	put_flag(object, "kernel_tick", found->is_tick);
	if (found->total)
		put_text(object, "cause", cause_name(found->total->cause));
}

static void put_explanations(json_t *object, const struct timed_function *function)
{
	put_cause_totals(object, &function->causes);

	json_t *list = put_array(object, "gaps");
	array_each(gap, &function->gaps) {
		json_t *item = push_object(list);

		put_rounded(item, "from_ns", gap->from_ns);
		put_count(item, "count", gap->calls);
		put_count(item, "slow_calls", gap->slow);
		put_rounded(item, "mean_ns", gap->mean_ns);
	}
	put_rounded(object, "cold_gap_ns", function->cold_gap_ns);
	list = put_array(object, "beats");
	array_each(found, &function->beats)
		put_beat(push_object(list), found);
	if (!function->counters.count)
		return;
	list = put_array(object, "counters");
	array_each(counter, &function->counters) {
		json_t *item = push_object(list);

		put_text(item, "name", counter->name);
		put_figure(item, "usual", counter->usual);
		put_figure(item, "slow", counter->slow);
	}
}

static void put_function(json_t *object, const struct report *report,
			 const struct timed_function *function)
{
	const struct timed_function_record *about = &function->about;

	put_text(object, "function", about->name);
	put_known_text(object, "module", about->module);
	put_count(object, "pid", about->pid);
	put_text(object, "method", call_method_name(about->method));
	put_known_text(object, "note", about->note);
	put_figure(object, "cost_ns", about->cost_ps ? about->cost_ps / 1e3 : NAN);
	put_figure(object, "floor_ns", about->floor_ps ? about->floor_ps / 1e3 : NAN);
	if (about->method == CALL_PATCHED)
		put_count(object, "stack_argument_bytes", about->stack_argument_bytes);
	put_latency(object, &function->latency);
	put_rounded(object, "threshold_ns", function->threshold_ns ? function->threshold_ns : NAN);
	put_count(object, "outliers_dropped", function->outliers_dropped);
	put_explanations(object, function);
	put_distribution(object, function);

	json_t *outliers = put_array(object, "outliers");
	array_each(outlier, &function->outliers)
		json_put_outlier(push_object(outliers), report, function, outlier);
}

void json_put_calls(json_t *root, const struct report *report)
{
	if (!report->calls.functions.count)
		return;

	json_t *list = put_array(root, "calls");
	array_each(function, &report->calls.functions)
		put_function(push_object(list), report, *function);
}
