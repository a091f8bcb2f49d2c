#include "collect/calls/timebase.h"

#include "base/clock.h"

#define READINGS 50
#define CALIBRATION_NS (2 * NS_PER_MS)

/* Of many readings of the clock, the one most narrowly bracketed by the counter. */
static struct time_point take_point(uint64_t (*read_ticks)(void))
{
	struct time_point best = { 0 };
	uint64_t narrowest = UINT64_MAX;

	for (int i = 0; i < READINGS; i++) {
		uint64_t before = read_ticks();
		uint64_t ns = clock_now_ns();
		uint64_t width = read_ticks() - before;

		if (width < narrowest) {
			narrowest = width;
			best = (struct time_point){ before + width / 2, ns };
		}
	}
	return best;
}

static uint64_t scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
	return (uint64_t)(((unsigned __int128)value * numerator + denominator / 2) / denominator);
}

void timebase_init(struct timebase *timebase, uint64_t (*read_ticks)(void))
{
	struct timespec pause = clock_timespec(CALIBRATION_NS);
	struct time_point first = take_point(read_ticks);

	*timebase = (struct timebase){ .read_ticks = read_ticks, .points = { first }, .count = 1 };
	nanosleep(&pause, NULL);
	timebase_advance(timebase);

	struct time_point last = timebase->points[timebase->count - 1];
	timebase->ticks_per_s =
		scale(last.ticks - first.ticks, NS_PER_S, (last.ns - first.ns) ?: 1) ?: 1;
}

/* Drops every other point of the older half, but never the first. */
static void thin_out(struct timebase *timebase)
{
	size_t kept = 0;

	for (size_t i = 0; i < timebase->count; i++)
		if (i % 2 == 0 || i >= timebase->count / 2)
			timebase->points[kept++] = timebase->points[i];
	timebase->count = kept;
}

void timebase_advance(struct timebase *timebase)
{
	struct time_point point = take_point(timebase->read_ticks);

	if (point.ticks <= timebase->points[timebase->count - 1].ticks)
		return;
	if (timebase->count == TIMEBASE_POINTS)
		thin_out(timebase);
	timebase->points[timebase->count++] = point;
}

uint64_t timebase_ns(const struct timebase *timebase, uint64_t ticks)
{
	const struct time_point *after = &timebase->points[timebase->count - 1];

	if (ticks >= after->ticks)
		return after->ns;
	if (ticks <= timebase->points[0].ticks)
		return timebase->points[0].ns;
	while (after[-1].ticks > ticks)
		after--;

	const struct time_point *before = after - 1;
	return before->ns +
	       scale(ticks - before->ticks, after->ns - before->ns, after->ticks - before->ticks);
}

uint64_t timebase_span_ns(const struct timebase *timebase, uint64_t ticks)
{
	return scale(ticks, NS_PER_S, timebase->ticks_per_s);
}

uint64_t timebase_span_ticks(const struct timebase *timebase, uint64_t ns)
{
	return scale(ns, timebase->ticks_per_s, NS_PER_S);
}
