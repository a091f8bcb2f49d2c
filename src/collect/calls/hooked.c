#include "collect/calls/hooked.h"

#include <errno.h>

#include "collect/calls/queries.h"
#include "collect/calls/sites.h"
#include "probe/thread_id.h"

struct hooked {
	const struct hooking *hooking;
	struct memory memory;
	struct area *area;
	struct calls_shared *shared;
	struct sites sites;
	struct counted_threads threads;
	bool *found; /* for each --call */
	size_t touched_tallies;
	uint64_t stopped_ns;
	bool started;
	bool stopped;
};

static int prepare(struct hooked *hooked, pid_t pid, struct error *err)
{
	struct sites *sites = &hooked->sites;
	int rc = memory_open(&hooked->memory, pid, err);

	if (rc == 0)
		rc = calls_probe_open(&hooked->area, &hooked->memory, err);
	if (rc == 0)
		rc = patcher_open(&sites->patcher, &hooked->memory, hooked->area, sites->search,
				  err);
	if (rc < 0)
		return rc;
	calls_probe_reset(hooked->area, pid);
	hooked->shared = sites->shared = hooked->area->data;
	hooked->stopped_ns = hooked->area->stopped_ns;
	hooked->threads = (struct counted_threads){ .counters = &hooked->hooking->counters,
						    .collection = hooked->hooking->collection,
						    .shared = hooked->shared,
						    .pid = pid };
	sites->ledger = ledger_open(
		hooked->hooking->collection,
		&(struct ledger_spec){ .pid = pid,
				       .board = &hooked->shared->board,
				       .read_ticks = clock_read_tsc,
				       .counter_count = hooked->hooking->counters.count });
	return 0;
}

int hooked_open(struct hooked **out, const struct hooking *hooking, pid_t pid,
		struct search *search, struct error *err)
{
	struct hooked *hooked = alloc_zeroed(1, sizeof(*hooked));

	hooked->hooking = hooking;
	hooked->sites = (struct sites){ .hooking = hooking, .pid = pid, .search = search };
	hooked->found = alloc_zeroed(hooking->collection->options.calls.count, sizeof(bool));

	int rc = prepare(hooked, pid, err);
	if (rc < 0)
		hooked_close(hooked);
	else
		*out = hooked;
	return rc;
}

/* Before the first hook is in place, since any hook reads the thread's id. */
static int make_ready(struct hooked *hooked, enum hooked_moment moment, struct error *err)
{
	const struct counters *counters = &hooked->hooking->counters;
	uint64_t scratch = hooked->area->data_address + offsetof(struct calls_shared, scratch);
	int offset = thread_id_offset(&hooked->memory, scratch, moment == HOOKED_BEFORE_START, err);

	if (offset < 0)
		return offset;

	struct call_settings settings = hooked->hooking->settings;

	settings.tid_offset = offset;
	memcpy(hooked->shared->counters, counters->events, sizeof(counters->events));
	calls_probe_touch(hooked->area, &hooked->memory);
	calls_probe_touch_tallies(hooked->area, &hooked->memory, &hooked->touched_tallies);
	calls_probe_start(hooked->area, &settings);
	hooked->started = true;
	return 0;
}

static void describe_probe(struct hooked *hooked, bool was_running)
{
	struct record record = {
		.type = RECORD_PROBE,
		.time_ns = clock_now_ns(),
		.probe = { .what = "hooks that time calls",
			   .pid = hooked->memory.pid,
			   .cost_ps = hooked->hooking->cost.added_ps },
	};

	if (was_running) {
		record.probe.stopped_tid = PROBE_ALL_THREADS;
		record.probe.stopped_ns = hooked->stopped_ns;
	}
	writer_put(hooked->hooking->collection->writer, &record);
}

static int commit(struct hooked *hooked, enum hooked_moment moment, struct error *err)
{
	struct patch_pause pause;
	int rc = hooked->started ? 0 : make_ready(hooked, moment, err);

	/* Planning may have taken long. */
	area_renew(hooked->area);
	if (rc == 0)
		rc = patcher_commit(hooked->sites.patcher, &pause, err);
	if (rc < 0)
		return rc;
	hooked->stopped_ns += pause.duration_ns;
	describe_probe(hooked, moment != HOOKED_BEFORE_START);
	return 0;
}

int hooked_add_functions(struct hooked *hooked, enum hooked_moment moment, struct error *err)
{
	struct query_plan plan = { hooked->hooking->collection, hooked->memory.pid,
				   hooked->sites.search, sites_plan_function, &hooked->sites };
	int planned = queries_plan(&plan, hooked->found, moment == HOOKED_LATE, err);

	if (planned <= 0)
		return planned;
	sites_plan_callees(&hooked->sites);
	return commit(hooked, moment, err);
}

bool hooked_has_found(const struct hooked *hooked, size_t query)
{
	return hooked->found[query];
}

void hooked_tend_counters(struct hooked *hooked)
{
	counted_threads_tend(&hooked->threads, hooked->sites.ledger);
}

static void say_unavailable(const struct hooked *hooked, const char *what, const struct error *why)
{
	source_unavailable(hooked->hooking->collection, what, hooked->memory.pid, why);
}

static void look_for_later_functions(struct hooked *hooked)
{
	size_t count = hooked->hooking->collection->options.calls.count;
	struct error why;

	if (memchr(hooked->found, false, count) && search_refresh(hooked->sites.search) &&
	    hooked_add_functions(hooked, HOOKED_LATE, &why) < 0)
		say_unavailable(hooked, "calls in code that was loaded later", &why);
}

bool hooked_tick(struct hooked *hooked, uint64_t now_ns)
{
	int lapsed = hooked->stopped ? -ESRCH : area_renew(hooked->area);
	struct error why;

	if (lapsed > 0) {
		error_set(&why, ETIME,
			  "whystall was held up for seconds, so the hooks stood down "
			  "and calls went uncounted");
		say_unavailable(hooked, "exact call counts", &why);
	}
	sites_dismiss_common_callees(&hooked->sites);
	ledger_tick(hooked->sites.ledger, now_ns, lapsed < 0);
	hooked_tend_counters(hooked);
	if (lapsed < 0)
		return false;
	counted_threads_sweep(&hooked->threads, hooked->sites.ledger);
	calls_probe_touch_tallies(hooked->area, &hooked->memory, &hooked->touched_tallies);
	look_for_later_functions(hooked);
	return true;
}

void hooked_stop(struct hooked *hooked)
{
	bool had_counters = hooked->started && hooked->hooking->counters.count;

	if (hooked->stopped)
		return;
	hooked->stopped = true;
	if (hooked->started)
		calls_probe_stop(hooked->area);
	if (had_counters)
		calls_probe_end_counters(hooked->area, &hooked->memory);
	patcher_close(hooked->sites.patcher);
}

void hooked_close(struct hooked *hooked)
{
	if (!hooked)
		return;
	hooked_stop(hooked);
	ledger_close(hooked->sites.ledger);
	area_close(hooked->area);
	search_close(hooked->sites.search);
	memory_close(&hooked->memory);
	sites_free(&hooked->sites);
	free(hooked->found);
	free(hooked);
}
