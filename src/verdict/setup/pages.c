/* The pages behind the mbuf pools. Each packet touches another mbuf, and so another TLB entry. */
#include <inttypes.h>

#include "analyze/pipelines/pipelines.h"
#include "verdict/setup/setup.h"

#define MIB (1ULL << 20)
#define GIB (1ULL << 30)
#define SMALLEST_HUGE_PAGE_BYTES (2 * MIB)

static double pool_bytes(const struct pool *pool)
{
	return (double)pool->is.size * (double)pool->is.object_bytes;
}

static double pool_pages(const struct pool *pool)
{
	return ceil(ratio(pool_bytes(pool), (double)pool->is.page_bytes));
}

static bool needs_larger_pages(const struct pool *pool)
{
	if (!(pool->is.flags & MEMPOOL_OF_MBUFS) || !pool->is.page_bytes)
		return false;
	if (pool->is.page_bytes < SMALLEST_HUGE_PAGE_BYTES)
		return !(pool->is.flags & MEMPOOL_TRANSPARENT_HUGE);
	return pool->is.page_bytes < GIB && pool_pages(pool) > TLB_ENTRIES;
}

static const char *say_page_size(struct verdict *verdict, uint64_t bytes)
{
	return bytes < MIB ? say(verdict, "%" PRIu64 " KiB", bytes >> 10)
			   : say(verdict, "%" PRIu64 " MiB", bytes >> 20);
}

/* A gigabyte more than the pools take leaves room for the rest of DPDK's heap. */
static const char *say_page_advice(struct verdict *verdict, const struct pool *pool, double bytes)
{
	double gibs = ceil(bytes / GIB) + 1;
	const char *options =
		say(verdict, "boot with default_hugepagesz=1G hugepagesz=1G hugepages=%.0f", gibs);

	if (pool->is.page_bytes >= SMALLEST_HUGE_PAGE_BYTES)
		return say(verdict, "Use 1 GiB pages: %s.", options);
	return say(verdict,
		   "Run without --no-huge, after 'dpdk-hugepages.py -p 2M -r %.0fG -m'; or %s.",
		   gibs, options);
}

void audit_pool_pages(struct verdict *verdict, const struct report *report)
{
	const struct pool *worst = NULL;
	size_t count = 0;
	double bytes = 0;

	if (!report->pipelines)
		return;
	array_each(pool, &report->pipelines->pools) {
		bytes += pool_bytes(*pool);
		if (!needs_larger_pages(*pool))
			continue;
		count++;
		if (!worst || pool_pages(*pool) > pool_pages(worst))
			worst = *pool;
	}
	if (!worst)
		return;

	struct finding *finding =
		setup_finding(verdict, "mbufs-on-small-pages", SEVERITY_INFO, "small pages");
	finding->summary =
		say(verdict,
		    "The mbuf pool '%s'%s lies on %.0f pages of %s, so packets can miss the TLB.%s",
		    worst->is.name, worst->whose, pool_pages(worst),
		    say_page_size(verdict, worst->is.page_bytes),
		    count > 1 ? say(verdict, " The same goes for %zu more.", count - 1) : "");
	finding->advice = say_page_advice(verdict, worst, bytes);
	finding_evidence(finding, "page size", (double)worst->is.page_bytes, "bytes");
	finding_evidence(finding, "pool", pool_pages(worst), "pages");
}
