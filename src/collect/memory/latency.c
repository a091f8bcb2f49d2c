#include "collect/memory/latency.h"

#include <sys/param.h>

#include "base/clock.h"
#include "collect/memory/loops.h"
#include "collect/memory/team.h"

/* Two lines, since CPUs fetch them in pairs. */
#define LINK_BYTES 128
#define TRIALS 8
#define TRIAL_LINKS 20000

/* i * MULTIPLIER + INCREMENT visits all of any power of two, in an order that no prefetcher knows.
 */
#define MULTIPLIER UINT64_C(6364136223846793005)
#define INCREMENT UINT64_C(1442695040888963407)

/* The chain takes up to half of the buffer. Writing the rest pushes it out of the caches. */
static void lay(const struct member *member)
{
	const struct buffer *buffer = member->context;
	struct loop loops[LOOP_CHOICES];
	size_t links = 1;

	while (2 * links * LINK_BYTES <= buffer->bytes / 2)
		links *= 2;
	for (size_t i = 0; i < links; i++)
		*(void **)(buffer->start + i * LINK_BYTES) =
			buffer->start + ((i * MULTIPLIER + INCREMENT) & (links - 1)) * LINK_BYTES;
	loops_for(TRAFFIC_WRITE, loops);
	loops[0].run(buffer->start + buffer->bytes / 2, NULL, NULL, NULL, buffer->bytes / 2);
}

int chain_lay(struct chain *chain, const struct buffer *buffer, int cpu, struct error *err)
{
	chain->next = (void **)buffer->start;
	return team_run(&cpu, 1, lay, (void *)buffer, err);
}

/* A sanitizer's own loads would miss the caches too. */
__attribute__((no_sanitize("address"))) static void follow(const struct member *member)
{
	struct chain *chain = member->context;
	void **link = chain->next;

	chain->ps = UINT64_MAX;
	for (int trial = 0; trial < TRIALS; trial++) {
		uint64_t from_ns = clock_now_ns();

		for (int i = 0; i < TRIAL_LINKS; i++)
			link = *(void *volatile *)link;

		uint64_t ps = (clock_now_ns() - from_ns) * PS_PER_NS / TRIAL_LINKS;
		chain->ps = MIN(chain->ps, ps);
	}
	chain->next = link;
}

int chain_follow(struct chain *chain, int cpu, struct error *err)
{
	return team_run(&cpu, 1, follow, chain, err);
}
