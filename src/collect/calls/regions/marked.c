#include "collect/calls/regions/marked.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "collect/calls/ledger.h"
#include "probe/lock.h"

#define LEASE_NS (2 * NS_PER_S)

/* Reading a site is a system call, so they take turns. */
#define SITES_CHECKED_PER_TICK 256

struct armed_site {
	uint64_t address;
	unsigned function;
};

struct marked {
	struct collection *collection;
	struct memory memory;
	struct segment segment;
	struct ledger *ledger;
	struct region_cost cost;
	uint64_t lease_ticks;
	struct table functions; /* their numbers, by name */
	struct table sites;	/* struct armed_site, by address */
	bool stopped;
};

static uint64_t ticks_in(const struct ledger *ledger, uint64_t ns)
{
	const uint64_t sample_ticks = UINT32_MAX;

	return ns * sample_ticks / ledger_span_ns(ledger, sample_ticks);
}

static void start(struct marked *marked)
{
	struct record record = {
		.type = RECORD_PROBE,
		.time_ns = clock_now_ns(),
		.probe = { .what = "timers of marked regions", .pid = marked->memory.pid },
	};

	marked->cost = segment_measure_cost();
	record.probe.cost_ps = marked->cost.added_ps;
	writer_put(marked->collection->writer, &record);
	/* Hooks keep a marker of their own in the same register. */
	if (marked->collection->options.calls.count)
		marked->segment.shared->uses_marker = false;
	marked->ledger = ledger_open(marked->collection,
				     &(struct ledger_spec){ .pid = marked->memory.pid,
							    .board = &marked->segment.shared->board,
							    .read_ticks = regions_read_ticks });
	marked->lease_ticks = ticks_in(marked->ledger, LEASE_NS);
	segment_renew(&marked->segment, marked->lease_ticks);
}

int marked_open(struct marked **out, struct collection *collection, pid_t pid,
		const struct region_sites *sites, struct error *err)
{
	struct marked *marked = alloc_zeroed(1, sizeof(*marked));
	int rc = memory_open(&marked->memory, pid, err);

	marked->collection = collection;
	/* Until the first tick. Only from then on can another whystall find us by the sites. */
	if (rc == 0)
		rc = turn_take(&marked->memory, TURN_TO_ARM_REGIONS, err);
	if (rc == 0)
		rc = segment_open(&marked->segment, &marked->memory, sites, err);
	if (rc < 0) {
		marked_close(marked);
		return rc;
	}
	start(marked);
	*out = marked;
	return 0;
}

static unsigned function_of(struct marked *marked, const struct region_site *site, const char *note)
{
	unsigned *number =
		table_get(&marked->functions, site->name, strlen(site->name), sizeof(*number));
	struct timed_function_record function = {
		.name = site->name,
		.module = site->module,
		.method = CALL_REGION,
		.cost_ps = marked->cost.added_ps,
		.floor_ps = ledger_span_ns(marked->ledger, marked->cost.floor_ticks * PS_PER_NS),
		.note = note,
	};

	if (!*number)
		*number = ledger_add_function(marked->ledger, &function);
	return *number;
}

static void say_inexact(const struct marked *marked, const struct error *why)
{
	source_unavailable(marked->collection, "exact region counts", marked->memory.pid, why);
}

static void remember(struct marked *marked, struct armed_site site)
{
	*(struct armed_site *)table_get(&marked->sites, &site.address, sizeof(site.address),
					sizeof(site)) = site;
}

void marked_add_site(struct marked *marked, const struct region_site *site, const char *note)
{
	struct error why;

	if (table_find(&marked->sites, &site->address, sizeof(site->address)))
		return;

	unsigned function = function_of(marked, site, note);

	if (!function) {
		error_set(&why, ENOSPC, "only the first %d regions are timed", CALL_FUNCTIONS - 1);
		say_inexact(marked, &why);
		return;
	}
	remember(marked, (struct armed_site){ site->address, function });
	segment_arm(&marked->segment, site->address, function);
}

static void answer_lapse(struct marked *marked)
{
	struct error why;

	if (segment_follow_user(&marked->segment, &why) < 0) {
		say_inexact(marked, &why);
		return;
	}
	if (marked->segment.shared->attached_at) {
		error_set(&why, ETIME,
			  "regions went uncounted while whystall was held up, or until it had "
			  "noticed that the program changed its user or had more to attach");
	} else {
		error_set(&why, EACCES, "the program could not attach whystall's shared memory");
		error_remedy(&why,
			     "it must be allowed to execute shared memory and, if it locks "
			     "its memory, to lock %zu MB more",
			     (REGIONS_BYTES >> 20) + 1);
	}
	say_inexact(marked, &why);
}

/* Each that is still there goes to the back of the queue. */
static void check_sites(struct marked *marked)
{
	size_t turns = MIN(table_count(&marked->sites), SITES_CHECKED_PER_TICK);
	bool any_lapsed = false;

	for (size_t turn = 0; turn < turns; turn++) {
		struct armed_site *first = table_first(&marked->sites), site = *first;
		enum site_state state = segment_site_state(&marked->segment, site.address);

		table_remove(&marked->sites, first);
		if (state != SITE_GONE)
			remember(marked, site);
		if (state != SITE_LAPSED)
			continue;
		if (!any_lapsed)
			answer_lapse(marked);
		any_lapsed = true;
		segment_arm(&marked->segment, site.address, site.function);
	}
}

bool marked_tick(struct marked *marked, uint64_t now_ns)
{
	bool is_last = marked->stopped || memory_is_gone(&marked->memory);
	struct error why;

	turn_end(&marked->memory, TURN_TO_ARM_REGIONS);
	if (!segment_is_ours(&marked->segment)) {
		error_set(&why, EBUSY, "another whystall took over while this one was held up");
		say_inexact(marked, &why);
		return false;
	}
	if (!is_last) {
		segment_renew(&marked->segment, marked->lease_ticks);
		segment_touch(&marked->segment);
		check_sites(marked);
	}
	ledger_tick(marked->ledger, now_ns, is_last);
	return !is_last;
}

void marked_stop(struct marked *marked)
{
	marked->stopped = true;
	segment_stop(&marked->segment);
}

void marked_close(struct marked *marked)
{
	if (!marked)
		return;
	ledger_close(marked->ledger);
	segment_close(&marked->segment);
	memory_close(&marked->memory);
	table_free(&marked->functions);
	table_free(&marked->sites);
	free(marked);
}
