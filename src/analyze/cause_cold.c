/*
 * Nothing records that a cache was cold, so this is an inference from company: calls that follow
 * a gap of about this length are slow far more often, or take far longer, than calls that follow
 * short ones. Shares are compared, so it does not matter how rare the gaps are.
 */
#include "analyze/cause_cold.h"

#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/units.h"

/* Shorter gaps are mostly an interrupt or a hiccup of the host, and those come in bursts. */
#define LEAST_GAP_NS (50 * NS_PER_US)
/* What an interrupt takes from a gap is more than its handler's time. */
#define UNSEEN_FACTOR 4
#define MOST_UNSEEN_NS (150 * NS_PER_US)
#define LEAST_CALLS 3
#define MOST_GROUPS_BELOW 4
#define LEAST_SLOW_SHARE 0.2
#define SLOW_SHARE_FACTOR 10
#define DURATION_FACTOR 1.5
/* Refilling caches takes only so long. */
#define MOST_EXCESS_NS (200 * NS_PER_US)
#define MOST_EXCESS_FACTOR 20

struct company {
	double calls;
	double slow;
	double usual_ticks;
};

static double ticks_to_ns(const struct usual *usual, double ticks)
{
	return NS_PER_S * ratio(ticks, usual->ticks_per_s);
}

static double group_floor_ns(const struct usual *usual, int group)
{
	return ticks_to_ns(usual, ldexp(1, group));
}

static int group_of(const struct usual *usual, uint64_t gap_ns)
{
	int group = 0;

	while (group < CALL_GAP_GROUPS - 1 && group_floor_ns(usual, group + 1) <= gap_ns)
		group++;
	return group;
}

static struct company company_of(const struct usual *usual, int first, int last)
{
	struct company company = { 0 };

	for (int group = first; group <= last; group++) {
		company.calls += counts_at(usual->calls_by_gap, group);
		company.slow += counts_at(usual->slow_by_gap, group);
		company.usual_ticks += counts_at(usual->usual_ticks_by_gap, group);
	}
	return company;
}

/* The calls after the shortest gaps: a tenth of all, or more. */
static struct company warm_company(const struct usual *usual, int below_group)
{
	double enough = company_of(usual, 0, CALL_GAP_GROUPS - 1).calls / 10;
	struct company warm = { 0 };

	for (int last = 0; last < below_group && warm.calls < enough; last++)
		warm = company_of(usual, 0, last);
	return warm;
}

/* A thin group borrows from its neighbours, then from all longer gaps, then from shorter ones. */
static struct company similar_company(const struct usual *usual, int group)
{
	struct company company = company_of(usual, group, group);

	if (company.calls < LEAST_CALLS)
		company = company_of(usual, group - 1, group + 1);
	for (int below = 1; below <= MOST_GROUPS_BELOW && company.calls < LEAST_CALLS; below++)
		company = company_of(usual, MAX(group - below, 0), CALL_GAP_GROUPS - 1);
	return company;
}

static double mean_ns(const struct usual *usual, struct company company)
{
	return ticks_to_ns(usual, ratio(company.usual_ticks, company.calls - company.slow));
}

static bool is_often_slow(struct company company, struct company warm)
{
	double share = ratio(company.slow, company.calls);

	return company.slow >= LEAST_CALLS && warm.calls >= LEAST_CALLS &&
	       share >= LEAST_SLOW_SHARE && share >= SLOW_SHARE_FACTOR * warm.slow / warm.calls;
}

/* What the gap adds to the calls that stay under the threshold, if that is much; or else 0. */
static double penalty_ns(const struct usual *usual, struct company company, struct company warm)
{
	double cold_ns = mean_ns(usual, company), warm_ns = mean_ns(usual, warm);

	if (company.calls - company.slow >= LEAST_CALLS && cold_ns >= DURATION_FACTOR * warm_ns)
		return cold_ns - warm_ns;
	return 0;
}

bool cold_explains(const struct usual *usual, uint64_t gap_ns, uint64_t gap_taken_ns,
		   double excess_ns)
{
	double unseen_ns = fmin(UNSEEN_FACTOR * (double)gap_taken_ns, MOST_UNSEEN_NS);

	if ((double)gap_ns - gap_taken_ns - unseen_ns < LEAST_GAP_NS)
		return false;
	if (excess_ns > fmax(MOST_EXCESS_NS, MOST_EXCESS_FACTOR * usual->duration_ns))
		return false;

	int group = group_of(usual, gap_ns);
	struct company warm = warm_company(usual, group - 1);
	struct company similar = similar_company(usual, group);

	return is_often_slow(similar, warm) || penalty_ns(usual, similar, warm) > excess_ns / 2;
}
