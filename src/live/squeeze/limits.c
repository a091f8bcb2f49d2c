#include "live/squeeze/limits.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/units.h"

#define RING_SHARES 4
#define ENOUGH_PACKETS 256 /* more would add latency, and no accuracy */

/* A steady loss may run this far above its usual rate, as a mean over about this long. */
#define USUAL_DROPS_MARGIN 0.25
#define USUAL_DROPS_NS (200.0 * NS_PER_MS)

uint64_t limit_packets(uint64_t ring_packets, bool sees_drops)
{
	uint64_t most = ring_packets && sees_drops ? ENOUGH_PACKETS : BLIND_PACKETS;

	return ring_packets ? MIN(ring_packets / RING_SHARES, most) : most;
}

double limit_spin_ns(uint64_t budget_ns, uint64_t most_packets, double peak_pps)
{
	return fmin((double)budget_ns, per_second((double)most_packets, peak_pps));
}

static double most_credit(const struct drop_guard *guard)
{
	return guard->usual_per_ns * USUAL_DROPS_MARGIN * USUAL_DROPS_NS;
}

struct drop_guard drop_guard_for(double drops_per_s)
{
	struct drop_guard guard = { .usual_per_ns = drops_per_s / NS_PER_S };

	guard.credit = most_credit(&guard);
	return guard;
}

bool drop_guard_trips(struct drop_guard *guard, uint64_t drops, uint64_t span_ns,
		      uint64_t displaced)
{
	if (!guard->usual_per_ns)
		return drops > 0;
	guard->credit += guard->usual_per_ns * (1 + USUAL_DROPS_MARGIN) * (double)span_ns +
			 (double)displaced - (double)drops;
	guard->credit = fmin(guard->credit, most_credit(guard));
	return guard->credit < 0;
}
