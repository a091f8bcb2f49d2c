/* Chrome's trace events, which Perfetto reads: series as counters, and slow intervals as slices. */
#include <sys/param.h>

#include "analyze/gaps/gaps.h"
#include "base/clock.h"
#include "present/export/export.h"
#include "present/json_parts.h"

/* Readers add times as doubles, whose rounding would make slices that touch overlap. */
#define CLEARANCE_NS 0.01

/* Of slices that cover the same time, the earlier kind holds the later. */
enum slice_kind {
	SLICE_GAP,
	SLICE_CALL,
	SLICE_KERNEL,
};

static const char *const categories[] = {
	[SLICE_GAP] = "gap", [SLICE_CALL] = "call", [SLICE_KERNEL] = "kernel"
};

struct slice {
	uint64_t tid;
	struct period period; /* on the recording's clock */
	enum slice_kind kind;
	const struct gap *gap;
	const struct timed_function *function;
	const struct outlier *outlier;
	const struct cause_event *event;
};

struct trace {
	FILE *out;
	struct report *report;
	size_t events;
	ARRAY(struct slice) slices;
	struct table named_threads, named_processes;
};

static void emit(struct trace *trace, json_t *event)
{
	fputs(trace->events++ ? ",\n" : "\n", trace->out);
	export_json(trace->out, event);
}

static json_t *new_event(const char *phase, const char *name, uint64_t pid, uint64_t tid)
{
	return alloc_check(json_pack("{ss ss sI sI}", "ph", phase, "name", name, "pid",
				     (json_int_t)pid, "tid", (json_int_t)tid));
}

static void name_once(struct trace *trace, struct table *named, const char *what, uint64_t pid,
		      uint64_t tid, const char *name)
{
	bool *done = table_get(named, &tid, sizeof(tid), sizeof(*done));

	if (*done || !*name)
		return;

	json_t *event = new_event("M", what, pid, tid);

	put_text(put_object(event, "args"), "name", name);
	emit(trace, event);
	*done = true;
}

static void name_process(struct trace *trace, uint64_t pid)
{
	const struct report *report = trace->report;
	const struct process_record *process = table_find(&report->processes, &pid, sizeof(pid));
	const struct thread *first = table_find(&report->threads.all, &pid, sizeof(pid));

	name_once(trace, &trace->named_processes, "process_name", pid, pid,
		  pid == report->run.pid ? report->run.command
		  : process		 ? process->command
		  : first		 ? first->name
					 : "");
}

/* An event of the thread, or of the run if tid is 0. Its time is from the start of the run. */
static json_t *event_at(struct trace *trace, const char *phase, const char *name, uint64_t tid,
			uint64_t time_ns)
{
	const struct thread *thread = tid ? threads_get(&trace->report->threads, tid) : NULL;
	uint64_t pid = thread ? thread->pid ?: tid : trace->report->run.pid;

	name_process(trace, pid);
	if (thread)
		name_once(trace, &trace->named_threads, "thread_name", pid, tid, thread->name);

	json_t *event = new_event(phase, name, pid, tid ?: pid);

	put_figure(event, "ts", ratio(time_ns, NS_PER_US));
	return event;
}

static void emit_value(struct trace *trace, const struct column *column, const char *title,
		       uint64_t time_ns, double figure)
{
	json_t *event = event_at(trace, "C", title, column->track->tid, time_ns);

	put_figure(put_object(event, "args"), "value", figure);
	emit(trace, event);
}

/* A value holds until the next, so the last of a stretch is given again at its end. */
static void emit_counter(struct trace *trace, const struct column *column)
{
	size_t buckets = trace->report->buckets->tracks.buckets;
	char *title = export_column_title(column);

	for (size_t i = 0; i < buckets; i++) {
		struct period period = bucket_period(trace->report, i);
		double figure = column_figure(column, i);

		if (!isfinite(figure))
			continue;
		emit_value(trace, column, title, period.from_ns, figure);
		if (i + 1 == buckets || !isfinite(column_figure(column, i + 1)))
			emit_value(trace, column, title, period.to_ns, figure);
	}
	free(title);
}

static void add_interval(struct trace *trace, struct slice slice, const struct attribution *why)
{
	*array_push(&trace->slices) = slice;
	for (const struct cause_event *event = why->events; event < why->events + why->event_count;
	     event++)
		*array_push(&trace->slices) =
			(struct slice){ slice.tid,
					{ event->start_ns, event->start_ns + event->span_ns },
					SLICE_KERNEL,
					.event = event };
}

static void gather_slices(struct trace *trace)
{
	const struct report *report = trace->report;

	array_each(function, &report->calls.functions)
		array_each(call, &(*function)->outliers)
			add_interval(trace,
				     (struct slice){
					     call->call.tid,
					     { call->start_ns, call->start_ns + call->duration_ns },
					     SLICE_CALL,
					     .function = *function,
					     .outlier = call },
				     &call->why);
	if (report->gaps)
		array_each(gap, &report->gaps->all)
			add_interval(trace,
				     (struct slice){ gap->thread->tid, gap->window, SLICE_GAP,
						     .gap = gap },
				     &gap->why);
}

static int outermost_first(const void *left, const void *right)
{
	const struct slice *a = left, *b = right;
	int order = COMPARE(a->tid, b->tid) ?: COMPARE(a->period.from_ns, b->period.from_ns);

	order = order ?: COMPARE(b->period.to_ns, a->period.to_ns) ?: COMPARE(a->kind, b->kind);
	return order || !a->event ? order : COMPARE(a->event->cause, b->event->cause);
}

static char *slice_name(const struct slice *slice)
{
	const struct cause_event *event = slice->event;

	if (!event)
		return alloc_string(slice->gap ? "gap between polls" : slice->function->about.name);
	return alloc_printf("%s%s%s", cause_name(event->cause), *event->culprit ? ": " : "",
			    event->culprit);
}

/* As in the JSON report, less the kernel's events, which are slices of their own. */
static void put_arguments(json_t *args, const struct report *report, const struct slice *slice)
{
	if (slice->gap)
		json_put_gap(args, report, slice->gap);
	else if (slice->outlier)
		json_put_outlier(args, report, slice->function, slice->outlier);
	else
		put_cause_event(args, slice->event);
	json_object_del(args, "events");
}

/* A depth of 0 is for one that only partly overlaps another, and so needs a track of its own. */
static void emit_slice(struct trace *trace, const struct slice *slice, size_t depth)
{
	bool nests = depth > 0;
	uint64_t origin_ns = trace->report->timeline.origin_ns;
	uint64_t ends_ns[] = { MAX(slice->period.from_ns, origin_ns) - origin_ns,
			       MAX(slice->period.to_ns, origin_ns) - origin_ns };
	char *name = slice_name(slice);

	for (int end = 0; end < (nests ? 1 : 2); end++) {
		json_t *event = event_at(trace,
					 nests ? "X"
					 : end ? "e"
					       : "b",
					 name, slice->tid, ends_ns[end]);

		put_text(event, "cat", categories[slice->kind]);
		if (nests)
			put_figure(event, "dur",
				   ratio(fmax(ends_ns[1] - ends_ns[0] - CLEARANCE_NS * depth, 0),
					 NS_PER_US));
		else
			put_count(event, "id", slice - trace->slices.items + 1);
		if (!end)
			put_arguments(put_object(event, "args"), trace->report, slice);
		emit(trace, event);
	}
	free(name);
}

static void emit_slices(struct trace *trace)
{
	ARRAY(const struct slice *) open = { 0 };

	array_sort(&trace->slices, outermost_first);
	array_each(slice, &trace->slices) {
		const struct slice *outer = NULL;

		/* A slow call inside another saw the same events. */
		if (slice->event && slice > trace->slices.items && slice[-1].event &&
		    outermost_first(slice - 1, slice) == 0)
			continue;
		for (; open.count && !outer; open.count -= !outer) {
			outer = open.items[open.count - 1];
			if (outer->tid != slice->tid ||
			    outer->period.to_ns <= slice->period.from_ns)
				outer = NULL;
		}

		bool nests = !outer || slice->period.to_ns <= outer->period.to_ns;

		if (nests)
			*array_push(&open) = slice;
		emit_slice(trace, slice, nests ? open.count : 0);
	}
	array_free(&open);
}

void chrome_write(FILE *out, const struct export *export)
{
	struct trace trace = { .out = out, .report = export->report };

	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
	array_each(column, &export->columns)
		emit_counter(&trace, column);
	gather_slices(&trace);
	emit_slices(&trace);
	fputs("\n]}\n", out);
	array_free(&trace.slices);
	table_free(&trace.named_threads);
	table_free(&trace.named_processes);
}
