/* Tracks of timed functions. One is known by its place in the JSON report's calls. */
#include <inttypes.h>
#include <sys/param.h>

#include "analyze/buckets/buckets.h"
#include "analyze/report.h"
#include "base/histogram.h"

/* clang-format off */
static const struct measure
	slow = { "slow_calls", SUM_TOTAL, "", "slow calls", "slow calls", "slow call", true },
	mean = { "mean_ns", SUM_RATIO, "ns", "latency", "mean", "percentile", false },
	longest = { "max_ns", SUM_MOST, "ns", "latency", "longest", "percentile", false },
	count = { .key = "count", .sum = SUM_TOTAL };
/* clang-format on */

static struct track *function_track(struct tracks *tracks, uint64_t id)
{
	return track_get(tracks, "function %" PRIu64, id);
}

static void take(struct tracks *tracks, struct report *report, const struct record *record,
		 uint64_t start_ns)
{
	if (record->type == RECORD_CALLS && report_selected_thread(report, record->calls.tid)) {
		struct track *track = function_track(tracks, record->calls.function);
		struct counts durations = record->calls.durations;

		durations.count = MIN(durations.count, HISTOGRAM_BUCKETS);
		track_add_bins(track, "histogram", start_ns, durations);
		track_add(track, &slow, start_ns, record->calls.outliers_dropped, 0);
	} else if (record->type == RECORD_SLOW_CALL &&
		   report_selected_thread(report, record->slow_call.tid)) {
		track_add(function_track(tracks, record->slow_call.function), &slow, start_ns, 1,
			  0);
	}
}

static void finish(struct tracks *tracks, const struct report *report)
{
	for (size_t i = 0; i < report->calls.functions.count; i++) {
		const struct timed_function *function = report->calls.functions.items[i];
		struct track *track = function_track(tracks, function->about.id);

		track->id = arena_printf(&tracks->strings, "calls/%zu", i);
		track->histogram.bin_ns = function_ns(function, 1);
		track_show(tracks, track, GROUP_CALLS, "%s", function->about.name);
		array_each(latency, &function->series) {
			track_add_mean(track, &mean, latency->start_ns, latency->mean_ns,
				       latency->count);
			track_add(track, &longest, latency->start_ns, latency->max_ns, 0);
			track_add(track, &count, latency->start_ns, latency->count, 0);
		}
	}
}

const struct tracker call_tracker = { take, finish };
