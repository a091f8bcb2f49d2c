#include "analyze/selection.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "analyze/buckets/buckets.h"

#define THREADS_OFFERED 6
#define MOST_FIXED_INTERVALS 100000

static bool is_called(const struct thread *thread, const char *wanted)
{
	char tid[24];

	snprintf(tid, sizeof(tid), "%" PRIu64, thread->tid);
	return strcmp(wanted, tid) == 0 || strcmp(wanted, thread->name) == 0;
}

static int no_such_thread(struct report *report, const char *wanted, struct error *err)
{
	const char *list = "";
	size_t offered = 0;

	table_each(struct thread, thread, &report->threads.all) {
		if (offered++ == THREADS_OFFERED) {
			list = arena_printf(&report->strings, "%s and more", list);
			break;
		}
		list = arena_printf(&report->strings, "%s%s%s (%" PRIu64 ")", list,
				    *list ? ", " : "", thread->name, thread->tid);
	}
	error_set(err, ENOENT, "no thread in the recording has the id or name '%s'", wanted);
	if (offered)
		error_remedy(err, "it has %s", list);
	return -ENOENT;
}

static int select_threads(struct report *report, const struct selection *selection,
			  struct error *err)
{
	report->run.all_threads = !selection->threads.count;
	array_each(wanted, &selection->threads) {
		bool found = false;

		table_each(struct thread, thread, &report->threads.all)
			if (is_called(thread, *wanted))
				found = thread->selected = true;
		if (!found)
			return no_such_thread(report, *wanted, err);
	}
	return 0;
}

static int fix_interval(struct report *report, uint64_t interval_ns, struct error *err)
{
	const struct run *run = &report->run;

	report->timeline.interval_ns = interval_ns;
	/* Other tools' intervals are a little longer than they were asked to be. */
	if (interval_ns + interval_ns / 10 < run->tick_ns)
		return error_set(err, ERANGE,
				 "--step %g is shorter than the %.3g s between readings",
				 seconds(interval_ns), seconds(run->tick_ns));
	if (run->duration_ns / interval_ns <= MOST_FIXED_INTERVALS)
		return 0;
	error_set(err, ERANGE, "--step %g would give more than %d rows", seconds(interval_ns),
		  MOST_FIXED_INTERVALS);
	error_remedy(err, "give a longer one, or choose a range with --from and --to");
	return -ERANGE;
}

int selection_apply(struct report *report, const struct selection *selection,
		    const struct reader *reader, struct time_range *range, struct error *err)
{
	struct run *run = &report->run;
	uint64_t origin_ns = report->timeline.origin_ns;
	double recorded_s = seconds(run->recorded_ns);
	int rc;
	bool ends_early = selection->to_s > 0 && selection->to_s < recorded_s;

	if (selection->from_s > 0 && selection->from_s >= recorded_s) {
		error_set(err, ERANGE, "--from %g is past the end of the recording",
			  selection->from_s);
		error_remedy(err, "it lasts %.2f s", recorded_s);
		return -ERANGE;
	}
	if (ends_early && selection->to_s <= seconds(run->host.late_ns))
		return error_set(err, ERANGE, "--to %g is before this host's start, at %.3f s",
				 selection->to_s, seconds(run->host.late_ns));
	run->from_ns = MAX((uint64_t)llround(selection->from_s * 1e9), run->host.late_ns);
	run->duration_ns =
		(ends_early ? (uint64_t)llround(selection->to_s * 1e9) : run->recorded_ns) -
		run->from_ns;

	/* Open ends also take in what sources put while they started and stopped. */
	range->from_ns = run_has_its_start(run) ? 0 : origin_ns + run->from_ns;
	range->to_ns = ends_early || run->went_on ? origin_ns + run->from_ns + run->duration_ns
						  : UINT64_MAX;
	/* Other tools' readings are no ticks: their times may repeat, or be missing. */
	run->is_summed = selection->summing == SUM_ALWAYS ||
			 (selection->summing == SUM_IF_CROWDED &&
			  run->target_kind != TARGET_IMPORT && reader_is_crowded(reader, *range));

	bool is_finer = selection->with_buckets && !run->is_summed;
	report->timeline = timeline_for(
		origin_ns, run->duration_ns / (is_finer ? BUCKETS_PER_INTERVAL : 1), run->tick_ns);
	if (selection->interval_ns && (rc = fix_interval(report, selection->interval_ns, err)) < 0)
		return rc;
	return select_threads(report, selection, err);
}
