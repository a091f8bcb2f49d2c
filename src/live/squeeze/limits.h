/* How far a squeeze may go, and when it must stop. Nothing here touches a target. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BLIND_PACKETS 128
/* A delay is this share of the time between packets: far above the noise, yet within most slack. */
#define DELAY_SHARE 0.125

/* That a trial may leave waiting in one queue. ring_packets is 0 if it is unknown. */
uint64_t limit_packets(uint64_t ring_packets, bool sees_drops);

/* That a trial may spin for in all: no packet is later by more, and no more pile up. */
double limit_spin_ns(uint64_t budget_ns, uint64_t most_packets, double peak_pps);

/* Tells new drops from those that a target had anyway. Zeroed, it takes any drop for new. */
struct drop_guard {
	double usual_per_ns;
	double credit;
};

/* For a target that drops steadily, at this rate. */
struct drop_guard drop_guard_for(double drops_per_s);

/* displaced is the most packets that the span's trials can have pushed out of full rings. */
bool drop_guard_trips(struct drop_guard *guard, uint64_t drops, uint64_t span_ns,
		      uint64_t displaced);
