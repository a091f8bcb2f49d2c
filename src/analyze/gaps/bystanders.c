/*
 * What the program's threads were doing during gaps. Switches of task tell exactly who ran. Samples
 * tell where, but few fall in any one gap, so it is over many gaps that they show a pattern.
 */
#include <sys/param.h>

#include "analyze/gaps/books.h"
#include "base/clock.h"

/* By then a sample's gap has been read too, if it has one. */
#define SETTLING_NS (10 * NS_PER_S)
#define FEW_SIGHTINGS 65536

/* A suspect ran for this much of at least this many of the gaps, and far less at other times. */
#define SUSPECT_SHARE 0.5
#define USUALLY_RUNNING_PCT 25
#define LEAST_SERVED_SHARE 0.2 /* of the time in which it wants a CPU */

static int by_time(const void *left, const void *right)
{
	return COMPARE(((const struct sighting *)left)->time_ns,
		       ((const struct sighting *)right)->time_ns);
}

/* The first of the items, which each start with a time, at that time or later. */
static size_t first_from(const void *items, size_t count, size_t size, uint64_t time_ns)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (*(const uint64_t *)((const char *)items + middle * size) < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The time of gaps that overlap. */
struct reach {
	uint64_t to_ns, from_ns;
};

/* Keeps memory to what gaps need, however long the recording. */
static void sift(struct gaps *gaps, uint64_t settled_ns)
{
	struct gap_books *books = gaps->books;
	ARRAY(struct reach) reaches = { 0 };
	size_t kept = 0;

	gaps_sort(gaps);
	array_each(gap, &gaps->all) {
		struct reach *last = reaches.count ? &reaches.items[reaches.count - 1] : NULL;

		if (last && gap->window.from_ns <= last->to_ns)
			last->to_ns = MAX(last->to_ns, gap->window.to_ns);
		else
			*array_push(&reaches) =
				(struct reach){ gap->window.to_ns, gap->window.from_ns };
	}
	array_each(sighting, &books->sightings) {
		uint64_t time_ns = sighting->time_ns;
		size_t next = time_ns < settled_ns ? first_from(reaches.items, reaches.count,
								sizeof(struct reach), time_ns)
						   : 0;

		if (time_ns >= settled_ns ||
		    (next < reaches.count && reaches.items[next].from_ns <= time_ns))
			books->sightings.items[kept++] = *sighting;
	}
	array_free(&reaches);
	books->sightings.count = kept;
	books->sightings_to_sift = 2 * kept + gaps->all.count;
}

void bystanders_take_sample(struct gaps *gaps, const struct record *record)
{
	struct gap_books *books = gaps->books;

	*array_push(&books->sightings) =
		(struct sighting){ record->time_ns, record->sample.tid, record->sample.stack };
	if (books->sightings.count > books->sightings_to_sift + FEW_SIGHTINGS)
		sift(gaps, record->time_ns - MIN(record->time_ns, SETTLING_NS));
}

/* Inlined helpers such as rte_pause() say less than the function that they are part of. */
static const struct stack *own_frame(const struct stack *stack)
{
	while (stack && stack->frame->flags & (FRAME_KERNEL | FRAME_INLINED))
		stack = stack->caller;
	return stack;
}

static struct whereabouts whereabouts_of(const struct stack *stack)
{
	const struct stack *own = own_frame(stack), *caller = own ? own_frame(own->caller) : NULL;

	return (struct whereabouts){ own ? own->frame->function : NULL,
				     caller ? caller->frame->function : NULL };
}

static int by_gap(const void *left, const void *right)
{
	const struct presence *a = left, *b = right;

	return COMPARE(a->end_ns, b->end_ns) ?: COMPARE(b->seen.running_ns, a->seen.running_ns);
}

#define each_between(item, array, member, from_ns, to_ns)                                         \
	for (size_t item =                                                                        \
		     first_from((array)->items, (array)->count, array_item_size(array), from_ns); \
	     (item) < (array)->count && (array)->items[item].member <= (to_ns); (item)++)

/* Otherwise a sample of it can only be from the edges. */
static bool ran_its_own_code(const struct gap *gap)
{
	return gap->why.cause == CAUSE_UNEXPLAINED || gap->why.cause == CAUSE_SYSCALL ||
	       gap->why.cause == CAUSE_PAGE_FAULT || gap->why.cause == CAUSE_SIGNAL;
}

static struct whereabouts *whereabouts_for(struct gap *gap, const struct thread *thread)
{
	if (thread == gap->thread)
		return ran_its_own_code(gap) ? &gap->where : NULL;
	array_each(bystander, &gap->bystanders)
		if (bystander->thread == thread)
			return &bystander->where;
	if (thread->poller || thread->pid != gap->thread->pid)
		return NULL;

	/* Too brief, or one of too many, to have had its switches watched. */
	struct bystander *bystander = array_push(&gap->bystanders);

	*bystander = (struct bystander){ .thread = thread, .running_ns = NAN };
	return &bystander->where;
}

static void place(struct gap *gap, const struct gap_books *books, struct threads *threads)
{
	/* Only this much of the window is sure to be the gap, wherever in it that lies. */
	uint64_t margin_ns = period_ns(gap->window) - gap->duration_ns;

	each_between(i, &books->presences, end_ns, gap->window.to_ns, gap->window.to_ns)
	{
		const struct bystander_record *seen = &books->presences.items[i].seen;

		if (seen->poller_tid == gap->thread->tid)
			*array_push(&gap->bystanders) = (struct bystander){
				.thread = threads_get(threads, seen->tid),
				.running_ns = MIN(seen->running_ns, gap->duration_ns),
			};
	}
	each_between(i, &books->sightings, time_ns, gap->window.from_ns + margin_ns,
		     gap->window.to_ns - margin_ns)
	{
		const struct sighting *sighting = &books->sightings.items[i];
		struct whereabouts *where =
			whereabouts_for(gap, threads_get(threads, sighting->tid));

		if (where && !where->function)
			*where = whereabouts_of(sighting->stack);
	}
}

static bool mostly_overlap(const struct gap *gap, const struct gap *later)
{
	uint64_t shared_ns = MIN(gap->window.to_ns, later->window.to_ns) - later->window.from_ns;

	return 2 * shared_ns > MAX(gap->duration_ns, later->duration_ns);
}

void bystanders_place(struct gaps *gaps, struct report *report)
{
	struct gap *end = gaps->all.items + gaps->all.count;

	sift(gaps, UINT64_MAX);
	array_sort(&gaps->books->sightings, by_time);
	array_sort(&gaps->books->presences, by_gap);
	array_each(gap, &gaps->all) {
		place(gap, gaps->books, &report->threads);
		for (struct gap *later = gap + 1;
		     later < end && later->window.from_ns < gap->window.to_ns; later++) {
			gap->other_pollers += mostly_overlap(gap, later);
			later->other_pollers += mostly_overlap(gap, later);
		}
	}
}

struct election {
	struct table votes;
	size_t most;
	struct whereabouts winner;
};

static void vote(struct election *election, struct whereabouts where)
{
	if (!where.function)
		return;

	size_t *votes = table_get(&election->votes, where.function, strlen(where.function) + 1,
				  sizeof(*votes));

	if (++*votes > election->most) {
		election->most = *votes;
		election->winner = where;
	}
}

static bool stands_out(const struct gap *gap, const struct bystander *bystander)
{
	const struct thread_time *time = &bystander->thread->time;
	/* A lock's holder that must wait for a CPU makes the gap longer, and runs for less of it.
	 */
	double served = fmax(1 - fmax(thread_starved_pct(time), 0) / 100, LEAST_SERVED_SHARE);

	return !(bystander->running_ns < SUSPECT_SHARE * served * gap->duration_ns) &&
	       !(thread_running_pct(time) > USUALLY_RUNNING_PCT);
}

struct candidate {
	size_t gaps;
	struct election where;
};

void bystanders_accuse(struct port_gaps *port)
{
	struct table candidates = { 0 };
	struct election own = { 0 };

	array_each(overflow, &port->overflows) {
		const struct gap *gap = overflow->gap;

		if (!overflow->leads)
			continue;
		vote(&own, gap->where);
		array_each(bystander, &gap->bystanders) {
			const struct thread *thread = bystander->thread;

			if (!stands_out(gap, bystander))
				continue;

			struct candidate *candidate = table_get(
				&candidates, &thread->tid, sizeof(thread->tid), sizeof(*candidate));

			vote(&candidate->where, bystander->where);
			if (++candidate->gaps > port->suspect.gaps)
				port->suspect = (struct suspect){ thread, candidate->gaps,
								  candidate->where.winner };
		}
	}
	if (port->suspect.gaps < SUSPECT_SHARE * port->leading->count)
		port->suspect = (struct suspect){ 0 };
	port->where = own.winner;
	table_each(struct candidate, candidate, &candidates)
		table_free(&candidate->where.votes);
	table_free(&candidates);
	table_free(&own.votes);
}
