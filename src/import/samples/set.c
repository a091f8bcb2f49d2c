#include "import/samples/set.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "recording/unavailable.h"

/* Each is a gigabyte or two. */
#define MOST_SAMPLES 30000000
#define MOST_CALLS 10000000
#define MOST_SAMPLED_EVENTS 1024
#define LONGEST_KNOWN_EVENT 256
#define LONGEST_RUN_NS (NS_PER_S * 3600 * 24 * 366)

/* With or without a PMU before it, and terms after it. */
#define EVENT(names) "?(*/)@(" names ")?([,/]*)"
#define CYCLES EVENT("cycles|cpu[-_]cycles|cpu_clk_unhalted.@(thread|core)?(_p)|ls_not_halted_cyc")
#define CLOCK EVENT("cpu-clock|task-clock")
#define INSTRUCTIONS EVENT("instructions|inst_retired?(.any|.any_p|.prec_dist)|ex_ret_instr")

/* The fullest first. */
static const char *const stalls[] = {
	EVENT("cycle_activity.@(stalls_total|cycles_no_execute)|stall"),
	EVENT("uops_@(executed|retired).@(stall_cycles|stalls)|resource_stalls.any"),
	EVENT("@(stalled|idle)-cycles-backend|stall_backend"),
	EVENT("@(stalled|idle)-cycles-frontend|stall_frontend"),
};

enum figure_event {
	FIGURE_CYCLES,
	FIGURE_INSTRUCTIONS,
	FIGURE_STALLS,
	FIGURE_EVENTS
};

struct roles {
	const struct set_event *main;
	const struct set_event *figures[FIGURE_EVENTS];
};

int sample_set_open(struct sample_set *set, struct import *import, const document_list *documents,
		    const struct stack_pool *pool, struct error *err)
{
	*set = (struct sample_set){ import, documents->items[0]->name, .pool = pool };

	const char *other = documents->count > 1 ? documents->items[1]->name : import->sampled_by;
	import->sampled_by = set->name;
	if (!other)
		return 0;
	error_set(err, EINVAL, "%s and %s are both profiles, and a report has one", set->name,
		  other);
	error_remedy(err, "give one at a time, or compare them with 'whystall diff'");
	return -EINVAL;
}

void sample_set_close(struct sample_set *set)
{
	table_free(&set->events);
	table_free(&set->threads);
	array_free(&set->samples);
	arena_free(&set->memory);
}

struct set_event *sample_set_event(struct sample_set *set, const char *name)
{
	struct set_event *event = table_get(&set->events, name, strlen(name) + 1, sizeof(*event));

	if (!event->name)
		*event = (struct set_event){ .name = arena_string(&set->memory, name),
					     .parsed = stat_event_parse(&set->memory, name, ""),
					     .id = FIGURE_EVENTS + table_count(&set->events) };
	return event;
}

void sample_set_thread(struct sample_set *set, uint32_t tid, uint32_t pid, const char *name)
{
	struct thread_record *thread = table_get(&set->threads, &tid, sizeof(tid), sizeof(*thread));

	if (!thread->name || strcmp(thread->name, name) != 0)
		*thread = (struct thread_record){ tid, pid, arena_string(&set->memory, name) };
}

static bool stop_at(struct sample_set *set, int most, const char *what)
{
	set->flaw = arena_printf(&set->memory, "has over %d %s, which is all that whystall reads",
				 most, what);
	return false;
}

bool sample_set_add(struct sample_set *set, struct set_sample sample)
{
	if (set->samples.count == MOST_SAMPLES)
		return stop_at(set, MOST_SAMPLES, "samples");
	if (table_count(&set->pool->stacks) > MOST_CALLS)
		return stop_at(set, MOST_CALLS, "distinct calls");
	if (table_count(&set->events) > MOST_SAMPLED_EVENTS)
		return stop_at(set, MOST_SAMPLED_EVENTS, "events with samples");
	sample.event->samples++;
	sample.event->periods += (double)sample.period;
	sample.event->lacks_periods |= !sample.period;
	*array_push(&set->samples) = sample;
	return true;
}

static bool is_a(const struct set_event *event, const char *pattern)
{
	return event->samples && strlen(event->parsed.name) <= LONGEST_KNOWN_EVENT &&
	       fnmatch(pattern, event->parsed.name, FNM_EXTMATCH) == 0;
}

/* The busiest of its kind: a hybrid CPU has one for each type of core. */
static const struct set_event *find_main(const struct sample_set *set, const char *pattern)
{
	const struct set_event *best = NULL;

	table_each(struct set_event, event, &set->events)
		if (is_a(event, pattern) && (!best || event->samples > best->samples))
			best = event;
	return best;
}

/* A ratio needs both sides counted, on the same cores and in the same modes. */
static const struct set_event *find_beside(const struct sample_set *set,
					   const struct set_event *cycles, const char *pattern)
{
	table_each(struct set_event, event, &set->events)
		if (is_a(event, pattern) && !event->lacks_periods && !cycles->lacks_periods &&
		    event->parsed.mode == cycles->parsed.mode &&
		    strcmp(event->parsed.pmu, cycles->parsed.pmu) == 0)
			return event;
	return NULL;
}

static struct roles choose_roles(const struct sample_set *set)
{
	const struct set_event *cycles = find_main(set, CYCLES);
	struct roles roles = { .main = cycles ?: find_main(set, CLOCK) };

	table_each(struct set_event, event, &set->events)
		if (!roles.main && event->samples)
			roles.main = event;
	if (!cycles)
		return roles;
	roles.figures[FIGURE_INSTRUCTIONS] = find_beside(set, cycles, INSTRUCTIONS);
	for (size_t i = 0; i < LENGTH(stalls) && !roles.figures[FIGURE_STALLS]; i++)
		roles.figures[FIGURE_STALLS] = find_beside(set, cycles, stalls[i]);
	if (roles.figures[FIGURE_INSTRUCTIONS] || roles.figures[FIGURE_STALLS])
		roles.figures[FIGURE_CYCLES] = cycles;
	return roles;
}

/* Without its modifiers, unless only they tell it from another. */
static const char *shown_name(const struct sample_set *set, const struct set_event *event)
{
	table_each(struct set_event, other, &set->events)
		if (other != event && other->samples &&
		    strcmp(other->parsed.name, event->parsed.name) == 0)
			return event->name;
	return event->parsed.name;
}

/* Only where samples are a measure of time. A clock's period is in nanoseconds. */
static uint64_t samples_per_s(const struct set_event *event)
{
	if (is_a(event, CLOCK) && !event->hz && !event->lacks_periods)
		return llround(1e9 * (double)event->samples / event->periods);
	return is_a(event, CLOCK) || is_a(event, CYCLES) ? event->hz : 0;
}

static void put_at_start(const struct sample_set *set, struct record record)
{
	record.time_ns = set->import->origin_ns;
	writer_put(set->import->writer, &record);
}

static void describe_events(const struct sample_set *set, const struct roles *roles)
{
	static const char *const names[] = { "cycles", "instructions", SAMPLED_STALLS };

	table_each(struct set_event, event, &set->events) {
		struct record record = { .type = RECORD_SAMPLED_EVENT };

		if (!event->samples || !*event->name)
			continue;
		if (event == roles->main)
			record = (struct record){
				.type = RECORD_SAMPLING,
				.sampling = { shown_name(set, event), samples_per_s(event),
					      .includes_kernel = event->parsed.mode != 'u' },
			};
		else
			record.sampled_event =
				(struct sampled_event_record){ event->id, shown_name(set, event),
							       SAMPLED_ON_REQUEST,
							       .precise = event->precise };
		put_at_start(set, record);
	}
	for (size_t i = 0; i < FIGURE_EVENTS; i++)
		if (roles->figures[i])
			put_at_start(set,
				     (struct record){ .type = RECORD_SAMPLED_EVENT,
						      .sampled_event = {
							      1 + i, names[i], SAMPLED_FOR_FIGURES,
							      .leader = 1 + FIGURE_CYCLES } });
}

static void put_sample(const struct sample_set *set, const struct roles *roles,
		       const struct set_sample *sample, uint64_t time_ns)
{
	struct writer *writer = set->import->writer;
	struct record other = {
		.type = RECORD_EVENT_SAMPLE,
		.time_ns = time_ns,
		.event_sample = { sample->event->id, sample->tid, sample->cpu, sample->period,
				  sample->flags, .stack = sample->stack },
	};

	if (sample->event == roles->main)
		writer_put(writer,
			   &(struct record){ .type = RECORD_SAMPLE,
					     .time_ns = time_ns,
					     .sample = { sample->tid, sample->cpu, sample->period,
							 sample->flags, sample->stack } });
	else
		writer_put(writer, &other);
	for (size_t i = 0; i < FIGURE_EVENTS; i++) {
		other.event_sample.event = 1 + i;
		if (sample->event == roles->figures[i])
			writer_put(writer, &other);
	}
}

static void put_samples(const struct sample_set *set, const struct roles *roles)
{
	uint64_t first_ns = UINT64_MAX;

	array_each(sample, &set->samples)
		first_ns = MIN(first_ns, sample->time_ns ?: UINT64_MAX);
	array_each(sample, &set->samples) {
		uint64_t since_ns = sample->time_ns ? sample->time_ns - first_ns : 0;

		put_sample(set, roles, sample,
			   set->import->origin_ns + MIN(since_ns, LONGEST_RUN_NS));
	}
}

int sample_set_put(struct sample_set *set, struct error *err)
{
	struct roles roles = choose_roles(set);

	if (!roles.main && set->flaw)
		return error_set(err, ENODATA, "%s %s, and has no samples before that", set->name,
				 set->flaw);
	if (!roles.main) {
		error_set(err, ENODATA, "%s has no samples", set->name);
		error_remedy(err, "record for longer, or while the program is at work");
		return -ENODATA;
	}
	describe_events(set, &roles);
	table_each(struct thread_record, thread, &set->threads)
		put_at_start(set, (struct record){ .type = RECORD_THREAD, .thread = *thread });
	if (set->lost)
		put_at_start(set,
			     (struct record){ .type = RECORD_LOST, .lost.in_kernel = set->lost });
	put_samples(set, &roles);
	if (set->flaw) {
		import_unavailable(set->import, WHAT_SOME_SAMPLES,
				   arena_printf(&set->memory, "%s %s", set->name, set->flaw),
				   "all that could be read is here");
		put_at_start(set,
			     (struct record){ .type = RECORD_END, .end.reason = END_INPUT_CUT });
	}
	return 0;
}
