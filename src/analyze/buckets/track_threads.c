/* Tracks of threads, with their polls and load. */
#include <inttypes.h>
#include <sys/param.h>

#include "analyze/buckets/buckets.h"
#include "analyze/buckets/track_polls.h"
#include "analyze/report.h"

/* Besides the pollers. A program may start tens of thousands. */
#define MOST_THREADS 512

/* clang-format off */
const struct measure load_measure = { "load", SUM_FIT, "%", "", "load", "load", false };

static const struct measure
	running = { "cpu_pct", SUM_PERCENT, "%", "", "CPU", "running", false },
	spin = { "spin_pct", SUM_PERCENT, "%", "", "spin", "spin", false },
	runnable = { "runnable_pct", SUM_PERCENT, "%", "", "runnable", "runnable", true },
	voluntary = { .key = "voluntary_switches", .sum = SUM_TOTAL },
	involuntary = { .key = "involuntary_switches", .sum = SUM_TOTAL },
	migrations = { .key = "migrations", .sum = SUM_TOTAL },
	sampled = { "samples", SUM_TOTAL, "", "", "samples", "sample", false },
	busy = { .key = "busy_pct", .sum = SUM_PERCENT };
/* clang-format on */

static void add_share(struct track *track, const struct measure *measure,
		      const struct thread_time *time, uint64_t ns)
{
	track_add(track, measure, time->start_ns, ns, time->watched_ns)->least_whole +=
		time->running_ns + time->runnable_ns;
}

static void add_poller(struct track *track, const struct poller *poller)
{
	for (size_t i = 0; i < poller->series.count; i++) {
		const struct poll_counts *counts = &poller->series.items[i];

		track_add_polls(track, counts, &spin);
		track_add(track, &busy, counts->start_ns, counts->timed_busy_ns, counts->timed_ns);
		track_add_mean(track, &load_measure, counts->start_ns,
			       poller->headroom_series.items[i].load_pct.best,
			       period_ns(counts->period));
	}
}

static void add_thread(struct tracks *tracks, const struct thread *thread)
{
	struct track *track = track_get(tracks, "threads/%" PRIu64, thread->tid);

	track_show(tracks, track, GROUP_THREADS, "%s", thread->name);
	track->tid = thread->tid;
	array_each(time, &thread->series) {
		add_share(track, &running, time, time->running_ns);
		if (thread->has_runnable)
			add_share(track, &runnable, time, time->runnable_ns);
		if (thread->has_migrations)
			track_add(track, &migrations, time->start_ns, time->migrations, 0);
		track_add(track, &voluntary, time->start_ns, time->voluntary_switches, 0);
		track_add(track, &involuntary, time->start_ns, time->involuntary_switches, 0);
	}
	if (thread->poller)
		add_poller(track, thread->poller);
}

/* Of whole CPUs, of brief threads and from other tools, there are only samples. */
static void add_unwatched(struct tracks *tracks, const struct report *report)
{
	struct track *track = NULL;
	uint64_t tid = UINT64_MAX;

	array_each(row, &report->buckets->samples.rows) {
		if (row->tid != tid) {
			tid = row->tid;
			track = track_get(tracks, "threads/%" PRIu64, tid);
		}
		if (track->label &&
		    (!track->series.count || track->series.items->measure == &sampled))
			track_add(track, &sampled,
				  tracks->first_ns + row->bucket * tracks->bucket_ns, row->samples,
				  0);
	}
}

static void finish(struct tracks *tracks, const struct report *report)
{
	array_each(poller, &report->dpdk.pollers)
		add_thread(tracks, (*poller)->thread);
	for (size_t i = 0; i < MIN(report->threads.active.count, MOST_THREADS); i++)
		if (!report->threads.active.items[i]->poller)
			add_thread(tracks, report->threads.active.items[i]);
	add_unwatched(tracks, report);
}

const struct tracker thread_tracker = { .finish = finish };
