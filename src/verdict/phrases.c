#include <inttypes.h>

#include "base/text.h"
#include "verdict/rules.h"

#define NAME_COLUMNS 48
#define WORTH_NAMING_PCT 5
#define DEEPEST_INLINING 16
#define SOLE_HOST_PCT 90

const char *say_thread(struct verdict *verdict, const struct thread *thread)
{
	if (!*thread->name)
		return say(verdict, "%" PRIu64, thread->tid);
	return say(verdict, "%s (%" PRIu64 ")", thread->name, thread->tid);
}

const char *say_others(struct verdict *verdict, size_t count)
{
	if (count < 2)
		return "";
	return say(verdict, " The same goes for %zu other thread%s.", count - 1,
		   count > 2 ? "s" : "");
}

const char *say_name(struct verdict *verdict, const char *name)
{
	size_t length = text_fit(name, NAME_COLUMNS);

	return say(verdict, "%.*s%s", (int)length, name, name[length] ? "..." : "");
}

const char *say_hot_function(struct verdict *verdict, const struct function *function)
{
	const struct function *host = function;
	bool is_alone = true;

	/* An inlined helper such as rte_rdtsc() says little without the code that it is part of. */
	for (int depth = 0; depth < DEEPEST_INLINING && host->inlined && host->callers.count;
	     depth++) {
		const struct caller *chief = host->callers.items[0];

		is_alone &= percent(chief->total.amount, host->total.amount) >= SOLE_HOST_PCT;
		host = chief->function;
	}
	if (host == function)
		return say_name(verdict, function->name);
	return say(verdict, "%s %s %s", say_name(verdict, function->name),
		   is_alone ? "in" : "chiefly in", say_name(verdict, host->name));
}

static double hot_pct(const struct thread *thread, size_t rank)
{
	return percent(thread->hottest[rank].amount, thread->sampled.amount);
}

const char *say_hottest(struct verdict *verdict, const struct thread *thread)
{
	const char *list = NULL;
	size_t count = 0;

	while (count < THREAD_HOT_FUNCTIONS && thread->hottest[count].function &&
	       (!count || hot_pct(thread, count) >= WORTH_NAMING_PCT))
		count++;
	for (size_t rank = 0; rank < count; rank++) {
		const char *joint = rank + 1 == count ? " and " : ", ";

		list = say(verdict, "%s%s%s (%.0f%%)", list ?: "", list ? joint : "",
			   say_hot_function(verdict, thread->hottest[rank].function),
			   hot_pct(thread, rank));
	}
	return list;
}
