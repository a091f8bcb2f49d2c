/* The JSON report's threads. */
#include "present/json_parts.h"

static void put_time(json_t *object, const struct thread *thread, const struct thread_time *time)
{
	put_figure(object, "cpu_pct", thread_running_pct(time));
	put_figure(object, "runnable_pct", thread_runnable_pct(thread, time));
	put_figure(object, "blocked_pct", thread_blocked_pct(time));
	put_count(object, "voluntary_switches", time->voluntary_switches);
	put_count(object, "involuntary_switches", time->involuntary_switches);
	if (thread->has_migrations)
		put_count(object, "migrations", time->migrations);
}

static void put_thread(json_t *object, const struct report *report, const struct thread *thread)
{
	put_count(object, "tid", thread->tid);
	put_known_count(object, "pid", thread->pid);
	put_text(object, "name", thread->name);
	if (report->sampling.event)
		put_count(object, "samples", thread->sampled.samples);
	if (!thread->time.watched_ns)
		return;

	put_count(object, "cpu", thread->cpu);
	put_figure(object, "watched_s", seconds(thread->time.watched_ns));
	put_time(object, thread, &thread->time);

	json_t *intervals = put_array(object, "intervals");
	array_each(time, &thread->series)
		put_time(push_interval(intervals, time->start_ns), thread, time);
}

void json_put_threads(json_t *root, const struct report *report)
{
	json_t *list = put_array(root, "threads");

	array_each(thread, &report->threads.active)
		put_thread(push_object(list), report, *thread);
}
