/*
 * Shares of the samples hold still while a machine's speed wanders, which makes them a finer gauge
 * than any rate. But they add up to 100%: when one function grows, all the others shrink. So the
 * clearest change is set aside, and the rest are compared among themselves, until none stands out.
 */
#include "analyze/diff/parts.h"

#define LEAST_POINTS 2

/* The functions that have not been set aside. */
struct pool {
	struct function_side sides[SIDES];
};

struct trial {
	double change_points, noise_points;
};

struct diff_function *functions_get(struct diff_functions *functions,
				    const struct function *function)
{
	struct diff_function *entry = table_get(&functions->by_name, function->name,
						strlen(function->name), sizeof(*entry));

	entry->function = function;
	return entry;
}

static struct pool pool_of(const struct diff_functions *functions)
{
	struct pool pool = { 0 };

	array_each(each, &functions->all) {
		for (enum when when = BEFORE; when < SIDES && !(*each)->movement; when++) {
			const struct function_side *side = &(*each)->sides[when];

			weight_add(&pool.sides[when].self, side->self);
			for (size_t i = 0; i < DIFF_SLICES; i++)
				weight_add(&pool.sides[when].slices[i], side->slices[i]);
		}
	}
	return pool;
}

/* Sampling alone gives a share a known variance, which serves where a run is too short to cut. */
static struct spread share_spread(const struct function_side *side, const struct function_side *all)
{
	double samples = (double)all->self.samples, shares[DIFF_SLICES];
	double share = ((double)side->self.samples + 1) / (samples + 2);
	double chance = 1e4 * share * (1 - share) / (samples + 1);

	for (size_t i = 0; i < DIFF_SLICES; i++)
		shares[i] = percent(side->slices[i].amount, all->slices[i].amount);

	struct spread seen = spread_of(shares, DIFF_SLICES, chance);
	return isnan(seen.variance) ? spread_by_chance(chance) : seen;
}

static struct trial try(const struct diff_function *function, const struct pool *pool, double risk)
{
	const struct function_side *sides = function->sides, *all = pool->sides;

	return (struct trial){
		percent(sides[AFTER].self.amount, all[AFTER].self.amount) -
			percent(sides[BEFORE].self.amount, all[BEFORE].self.amount),
		noise_margin(share_spread(&sides[BEFORE], &all[BEFORE]),
			     share_spread(&sides[AFTER], &all[AFTER]), risk),
	};
}

static bool is_tried(const struct diff_function *function)
{
	return fmax(function->sides[BEFORE].pct, function->sides[AFTER].pct) >= LEAST_POINTS;
}

static bool stands_out(const struct diff_function *function)
{
	return fabs(function->change_points) >= LEAST_POINTS &&
	       fabs(function->change_points) > function->noise_points;
}

/* Whether the work got dearer (positive) or cheaper, however slightly; 0 if that is unknown. */
static double dearer(const struct diff *diff)
{
	static const enum measure costs[] = { MEASURE_COST, MEASURE_RX_PPS, MEASURE_CPU_TIME,
					      MEASURE_MEAN };

	for (size_t i = 0; i < LENGTH(costs); i++) {
		const struct diff_figure *figure = diff_find(diff, costs[i]);

		if (figure && fabs(figure->change) >= figure->type->least)
			return -figure->change * figure->type->goal;
	}
	return 0;
}

/* One function's growing looks the same as another's shrinking, so the cost breaks the tie. */
static struct diff_function *clearest(const struct diff *diff, double risk)
{
	struct pool pool = pool_of(&diff->functions);
	struct diff_function *best = NULL;
	double hint = dearer(diff) ?: 1, best_score = 0;

	array_each(each, &diff->functions.all) {
		if ((*each)->movement || !stands_out(*each))
			continue;

		struct trial trial = try(*each, &pool, risk);
		double clarity = copysign(1, (*each)->change_points) * trial.change_points /
				 trial.noise_points;
		/* Under 1 for those that go against the cost, and over it for the others. */
		double score = trial.change_points * hint > 0 ? clarity : 1 - 1 / clarity;

		if (clarity > 1 && score > best_score) {
			best = *each;
			best_score = score;
		}
	}
	return best;
}

static void find_shares(struct diff *diff)
{
	struct diff_functions *functions = &diff->functions;
	const struct diff_figure *rate = diff_find(diff, MEASURE_RX_PPS);
	const struct diff_figure *cpus = diff_find(diff, MEASURE_CPUS);
	const struct diff_figure *time = diff_find(diff, MEASURE_CPU_TIME);
	double work_ns[SIDES] = { NAN, NAN };

	for (enum when when = BEFORE; when < SIDES; when++) {
		if (rate && cpus)
			work_ns[when] =
				1e9 * ratio(cpus->sides[when].value, rate->sides[when].value);
		else if (time)
			work_ns[when] = time->sides[when].value;
	}
	if (!isnan(work_ns[BEFORE] + work_ns[AFTER]))
		functions->work = time ? "run" : "packet";
	table_each(struct diff_function, function, &functions->by_name) {
		for (enum when when = BEFORE; when < SIDES; when++) {
			struct function_side *side = &function->sides[when];

			side->pct = profile_pct(&diff->sides[when].report->profile, side->self);
			side->cost_ns = functions->work ? side->pct / 100 * work_ns[when] : NAN;
		}
		function->change_points = function->sides[AFTER].pct - function->sides[BEFORE].pct;
		function->noise_points = NAN;
		if (function->sides[BEFORE].self.samples || function->sides[AFTER].self.samples)
			*array_push(&functions->all) = function;
	}
}

static int by_change(const void *left, const void *right)
{
	const struct diff_function *a = *(struct diff_function *const *)left,
				   *b = *(struct diff_function *const *)right;

	return COMPARE(!a->movement, !b->movement) ?: COMPARE(fabs(b->change_points), fabs(a->change_points)) ?: strcmp(a->function->name, b->function->name);
}

void functions_compare(struct diff *diff)
{
	struct diff_functions *functions = &diff->functions;
	double tried = 0, rest_pct[SIDES] = { 100, 100 };

	functions->implied_pct = NAN;
	if (!diff->sides[BEFORE].report->profile.root.total.amount ||
	    !diff->sides[AFTER].report->profile.root.total.amount)
		return;
	find_shares(diff);

	struct pool all = pool_of(functions);
	array_each(function, &functions->all)
		tried += is_tried(*function);
	array_each(function, &functions->all)
		if (is_tried(*function))
			(*function)->noise_points =
				try(*function, &all, FUNCTIONS_RISK / tried).noise_points;
	for (struct diff_function *next;
	     (next = clearest(diff, FUNCTIONS_RISK / fmax(tried, 1)));) {
		next->movement = next->change_points > 0 ? MOVED_UP : MOVED_DOWN;
		functions->moved++;
		rest_pct[BEFORE] -= next->sides[BEFORE].pct;
		rest_pct[AFTER] -= next->sides[AFTER].pct;
	}
	if (fmin(rest_pct[BEFORE], rest_pct[AFTER]) >= LEAST_POINTS)
		functions->implied_pct = percent(rest_pct[BEFORE], rest_pct[AFTER]) - 100;
	array_sort(&functions->all, by_change);
}
