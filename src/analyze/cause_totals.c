#include "analyze/cause_totals.h"

#include <math.h>
#include <sched.h>
#include <sys/param.h>

struct score {
	uint64_t count;
	uint64_t weight;
};

/* Adds to the key's score, and returns that if it has now taken the lead. */
static const struct score *takes_lead(struct table *scores, const void *key, size_t size,
				      uint64_t weight, uint64_t *lead)
{
	struct score *score = table_get(scores, key, size, sizeof(*score));

	score->count++;
	score->weight += weight;
	if (score->weight <= *lead)
		return NULL;
	*lead = score->weight;
	return score;
}

void cause_tally_add(struct cause_tally *tally, const struct attribution *why, uint64_t duration_ns,
		     double usual_ns, uint64_t cpu)
{
	enum cause cause = why->cause;
	struct cause_total *total = &tally->totals[cause];
	uint64_t lost_ns = (uint64_t)fmax(duration_ns - usual_ns, 0);
	uint64_t weight = tally->by_time ? lost_ns + 1 : 1;
	const struct score *score = NULL;

	if (!total->count)
		*total = (struct cause_total){ .cause = cause, .culprit = "", .cpu = CAUSE_NO_CPU };
	total->count++;
	total->observed += why->observed;
	total->lost_ns += lost_ns;
	total->longest_ns = MAX(total->longest_ns, duration_ns);
	/* A task that could not be named is no vote against those that were. */
	if (*why->culprit || cause != CAUSE_PREEMPTED)
		score = takes_lead(&tally->culprits[cause], why->culprit, strlen(why->culprit) + 1,
				   weight, &tally->culprit_leads[cause]);
	if (score) {
		total->culprit = why->culprit;
		total->culprit_count = score->count;
		total->culprit_is_guess = why->culprit_is_guess;
	}
	if (cpu < CPU_SETSIZE &&
	    takes_lead(&tally->cpus[cause], &cpu, sizeof(cpu), weight, &tally->cpu_leads[cause]))
		total->cpu = (int)cpu;
}

static int commonest_first(const void *left, const void *right)
{
	const struct cause_total *a = left, *b = right;

	return COMPARE(b->count, a->count) ?: COMPARE(b->lost_ns, a->lost_ns) ?: COMPARE(a->cause, b->cause);
}

void cause_tally_finish(struct cause_tally *tally, cause_totals *list)
{
	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		if (tally->totals[cause].count)
			*array_push(list) = tally->totals[cause];
		table_free(&tally->culprits[cause]);
		table_free(&tally->cpus[cause]);
	}
	array_sort(list, commonest_first);
}
