#include "analyze/load/move.h"

#include "analyze/report.h"
#include "analyze/topology.h"

/* A move is worth making from this load, if it takes this much off the highest. */
#define MOVING_LOAD_PCT 50
#define MOVING_GAIN_POINTS 10

bool move_is_possible(const struct report *report, uint64_t from_cpu, uint64_t to_cpu)
{
	const struct cpu_record *from = report_cpu(report, from_cpu);
	const struct cpu_record *to = report_cpu(report, to_cpu);

	return from_cpu != to_cpu && (!from || !to || from->socket == to->socket);
}

static double highest_pct(const struct move_loads *loads)
{
	return fmax(loads->from_pct, loads->to_pct);
}

bool move_weigh(struct move_loads *best, double queue_pct, double from_pct, double to_pct)
{
	struct move_loads loads = { queue_pct, fmax(from_pct - queue_pct, 0), to_pct + queue_pct };

	if (!(queue_pct > 0) || from_pct < MOVING_LOAD_PCT ||
	    highest_pct(&loads) > from_pct - MOVING_GAIN_POINTS ||
	    (best->queue_pct > 0 && highest_pct(&loads) >= highest_pct(best)))
		return false;
	*best = loads;
	return true;
}
