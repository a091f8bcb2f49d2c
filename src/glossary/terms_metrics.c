/* The nodes of top-down, in the words of the table that defines them. */
#include "glossary/terms_metrics.h"

#include "base/array.h"
#include "hardware/metrics/models.h"

static const char *say_meaning(struct arena *arena, const struct metric *metric)
{
	if (!metric->level)
		return arena_printf(arena, "In %s, %s.", metric->unit, metric->description);
	if (!metric->parent)
		return arena_printf(arena, "The share of the core's slots in which %s.",
				    metric->description);
	return arena_printf(arena, "The part of %s in which %s.", metric->parent,
			    metric->description);
}

const struct subject *metric_terms(void)
{
	static struct subject subject = { .name = "Top-down" };
	static ARRAY(struct term) terms;
	static struct arena arena;

	if (subject.terms)
		return &subject;
	for (const struct metric *metric = builtin_metrics; metric->name; metric++)
		*array_push(&terms) = (struct term){
			.name = metric->name,
			.aliases =
				metric->level ? arena_printf(&arena, "tma_%s", metric->name) : NULL,
			.meaning = say_meaning(&arena, metric),
			.advice = metric->threshold
					  ? arena_printf(&arena, "It matters when, in percent, %s.",
							 metric->threshold)
					  : NULL,
		};
	subject.terms = terms.items;
	subject.count = terms.count;
	return &subject;
}
