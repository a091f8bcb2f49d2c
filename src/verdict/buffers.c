/* Mempools that have run out, or will. */
#include "analyze/pipelines/pipelines.h"
#include "verdict/rules.h"

static bool holds_mbufs(const struct pool *pool)
{
	return pool->is.flags & MEMPOOL_OF_MBUFS;
}

static const char *noun(const struct pool *pool)
{
	return holds_mbufs(pool) ? "buffers" : "objects";
}

static bool packets_flow(const struct report *report)
{
	uint64_t packets = 0;

	array_each(port, &report->dpdk.ports) {
		const struct dpdk_port_stats_record *stats = &(*port)->counts.stats;

		if (stats->mbuf_failures)
			return false;
		packets += stats->rx_packets + stats->tx_packets + (*port)->polled.packets;
	}
	return packets >= LEAST_PACKETS;
}

/* Some programs take all of a pool at the start, and never mean to give it back. */
static bool is_empty_by_design(const struct pool *pool, const struct report *report)
{
	return pool->level.free_least == pool->level.free_most &&
	       (!holds_mbufs(pool) || packets_flow(report));
}

/* A pool of mbufs comes before any other. */
static const struct pool *worst_pool(const struct report *report,
				     bool (*qualifies)(const struct pool *, const struct report *))
{
	const struct pool *worst = NULL;

	if (report->pipelines)
		array_each(pool, &report->pipelines->pools)
			if (qualifies(*pool, report) &&
			    (!worst || holds_mbufs(*pool) > holds_mbufs(worst)))
				worst = *pool;
	return worst;
}

static struct finding *add_finding(struct verdict *verdict, const char *id, const struct pool *pool)
{
	struct finding *finding = finding_add(
		verdict,
		(struct finding){
			.id = id,
			.severity = holds_mbufs(pool) ? SEVERITY_CRITICAL : SEVERITY_WARNING,
			.limit = holds_mbufs(pool) ? LIMIT_BUFFERS : LIMIT_UNDECIDED,
		});

	finding_evidence(finding, "size", pool->is.size, "");
	finding_evidence(finding, "free at first", pool->free_first, "");
	finding_evidence(finding, "free at last", pool->free_last, "");
	if (pool->leak.fall > 0)
		finding_evidence(finding, "fall", pool->leak.fall_per_s, "/s");
	return finding;
}

static bool is_exhausted(const struct pool *pool, const struct report *report)
{
	return pool->exhausted && !is_empty_by_design(pool, report);
}

static const char *advise_on_exhaustion(struct verdict *verdict, const struct pool *pool)
{
	if (pool->leak.fall > 0)
		return say(verdict,
			   "It fell steadily, by %s %s a second: look for a path that never frees "
			   "them.",
			   units_scaled(pool->leak.fall_per_s, "").text, noun(pool));
	if (pool->holder)
		return say(verdict,
			   "Ring '%s' holds %s of them: drain it faster, or make it smaller.",
			   pool->holder->is.name,
			   units_count(llround(ring_mean_used(&pool->holder->level))).text);
	if (percent(pool->cached_last, pool->is.size) >= STRANDED_IN_CACHES_PCT)
		return say(verdict,
			   "%s of them lie in per-core caches, where other cores cannot get them: "
			   "enlarge the pool, or shrink its caches.",
			   units_count(pool->cached_last).text);
	return "Enlarge it to cover every descriptor, ring and cache. If it runs out again, "
	       "something leaks: record while it falls.";
}

void rule_pool_exhausted(struct verdict *verdict, const struct report *report)
{
	const struct pool *pool = worst_pool(report, is_exhausted);

	if (!pool)
		return;

	struct finding *finding = add_finding(verdict, "mempool-exhausted", pool);
	finding->confidence = CONFIDENCE_OBSERVED;
	finding->summary = say(
		verdict,
		"Mempool '%s'%s runs out of %s: it was exhausted for %s of the time, with as few "
		"as %s of %s free.",
		pool->is.name, pool->whose, noun(pool),
		units_percent(pool_empty_pct(&pool->level)).text,
		units_count(pool->level.free_least).text, units_count(pool->is.size).text);
	finding->advice = advise_on_exhaustion(verdict, pool);
	finding_evidence(finding, "exhausted", pool_empty_pct(&pool->level), "%");
}

static bool leaks(const struct pool *pool, const struct report *report)
{
	(void)report;
	return pool->leak.fall > 0 && !pool->exhausted;
}

void rule_pool_leak(struct verdict *verdict, const struct report *report)
{
	const struct pool *pool = worst_pool(report, leaks);

	if (!pool)
		return;

	struct finding *finding = add_finding(verdict, "mempool-leak", pool);
	finding->summary = say(verdict,
			       "Mempool '%s'%s %s %s %s a second: with %s of %s left, it will be "
			       "empty in about %s.",
			       pool->is.name, pool->whose, holds_mbufs(pool) ? "leaks" : "loses",
			       units_scaled(pool->leak.fall_per_s, "").text, noun(pool),
			       units_count(pool->free_last).text, units_count(pool->is.size).text,
			       units_time(1e9 * pool_seconds_left(pool)).text);
	finding->advice =
		holds_mbufs(pool)
			? "Look for a path that neither sends nor frees a packet, such as those "
			  "that "
			  "a Tx burst or an enqueue refuses. If a longer recording shows the fall "
			  "level off, a queue was only filling."
			: "Record for longer: a table that is still filling levels off, and a leak "
			  "does not.";
	finding_evidence(finding, "time left", pool_seconds_left(pool), "s");
}
