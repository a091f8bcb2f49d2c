#include "live/squeeze/gauge.h"

#include "base/clock.h"
#include "base/units.h"

/* By a round. A backlog after a stall reads as a peak, which should not shorten holds for good. */
#define PEAK_FADING 0.98

static void read_lanes(struct gauge *gauge)
{
	struct subject *subject = gauge->subject;
	uint64_t now_ns = clock_now_ns(), now_ticks = subject->read_ticks();

	array_each(lane, &subject->lanes)
		*lane = (struct lane){ .trial = lane->trial, .place = lane->place };
	subject->read_lanes(subject);
	gauge->span_ns = now_ns - gauge->read_ns;
	gauge->read_ns = now_ns;
	if (!gauge->opened_ticks) {
		gauge->opened_ticks = now_ticks;
		gauge->opened_ns = now_ns;
	}
	gauge->ticks_per_ns = ratio(now_ticks - gauge->opened_ticks, now_ns - gauge->opened_ns);
}

/* Returns those upstream. */
static uint64_t read_drops(struct gauge *gauge)
{
	struct drops now = gauge->counted;

	gauge->missed_drops = !gauge->subject->read_drops(gauge->subject, &now);

	uint64_t upstream = subject_growth(&gauge->counted.upstream, now.upstream);

	gauge->drops = upstream + subject_growth(&gauge->counted.other, now.other);
	return upstream;
}

void gauge_restart(struct gauge *gauge)
{
	read_lanes(gauge);
	read_drops(gauge);
	gauge->start_ns = gauge->read_ns;
	gauge->rounds = gauge->dropping_rounds = gauge->all_drops = gauge->upstream_drops = 0;
	gauge->lanes.count = 0;
}

void gauge_read(struct gauge *gauge)
{
	read_lanes(gauge);
	gauge->upstream_drops += read_drops(gauge);
	gauge->all_drops += gauge->drops;
	gauge->dropping_rounds += gauge->drops > 0;
	gauge->rounds++;
	for (size_t i = 0; i < gauge->subject->lanes.count; i++) {
		const struct lane *lane = &gauge->subject->lanes.items[i];
		struct lane_sums *sums = array_slot(&gauge->lanes, i);

		sums->packets += lane->packets;
		sums->lead_packets += lane->lead_packets;
		sums->lead_polls += lane->lead_polls;
		sums->lead_full_polls += lane->lead_full_polls;
		sums->peak_pps = fmax(PEAK_FADING * sums->peak_pps,
				      per_second(lane->lead_packets, gauge->span_ns));
	}
}

double gauge_per_second(const struct gauge *gauge, uint64_t count)
{
	return per_second(count, gauge->read_ns - gauge->start_ns);
}
