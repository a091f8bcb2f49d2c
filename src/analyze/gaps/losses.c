/*
 * Lines a port's drops up with its pollers' gaps.
 *
 * In a gap a queue gets its rate times the gap's length, and what the ring cannot hold is dropped.
 * The port's counters are read once a tick, so drops are known only by the span between readings.
 * A span's drops go to those of its gaps that about filled the ring, and never beyond what arrived.
 *
 * Before DPDK 23.07 nothing tells the ring's size. But each losing span gives one: the size at
 * which its gaps would have lost just what was lost. Spans that disagree, or a gap that was longer
 * and lost nothing, show that something else drops the packets.
 */
#include <sys/param.h>

#include "analyze/gaps/books.h"
#include "analyze/nics.h"
#include "analyze/numbers.h"
#include "base/clock.h"

/* A reading bears the time of its tick, and is taken a little after that. */
#define READING_DELAY_NS (10 * NS_PER_MS)
/* A ring is not empty when a gap begins, and the rate varies within a tick. */
#define FILLING_SHARE 0.75
#define SPARE_SHARE 1.25
#define NEAR_READINGS 2
#define SMALLEST_RING 48
#define RATE_ERROR 1.15
#define VAGUE_RINGS 10
#define AGREEING_FACTOR 1.5

/* One gap on one queue. */
struct exposure {
	struct gap *gap;
	double rate_pps;
	double packets;
};

/* Readings, joined wherever a gap might belong to either. Its exposures are a run of the list. */
struct span {
	double missed;
	size_t first, end;
};

typedef ARRAY(double) size_list;

struct lineup {
	struct port_gaps *port;
	bool all_threads;
	ARRAY(struct exposure) exposures;
	ARRAY(struct span) spans;
};

static bool agree(double a, double b)
{
	return a <= b * AGREEING_FACTOR && b <= a * AGREEING_FACTOR;
}

static double reading_pps(const struct port_reading *reading)
{
	return per_second((double)reading->received + (double)reading->missed,
			  period_ns(reading->period));
}

/* A late reading moves packets into its neighbour, so only a real change of rate is believed. */
static double offered_pps_at(const port_readings *readings, size_t index, const struct gap *gap)
{
	double rates[2 * NEAR_READINGS + 1], own = reading_pps(&readings->items[index]);
	size_t count = 0;

	for (size_t i = index - MIN(index, NEAR_READINGS);
	     i <= index + NEAR_READINGS && i < readings->count; i++)
		rates[count++] = fmax(reading_pps(&readings->items[i]), 0);
	qsort(rates, count, sizeof(*rates), smallest_first);
	/* A long gap may itself hold back the counts. */
	bool is_long = gap->duration_ns > READING_DELAY_NS;

	return is_long || agree(own, rates[count / 2]) ? rates[count / 2] : own;
}

static void expose(struct lineup *lineup, struct gap *gap, double offered_pps)
{
	const struct port *port = lineup->port->port;
	double port_pps = port_per_second(&port->counts, port->counts.stats.rx_packets);

	array_each(each, &gap->thread->poller->queues) {
		const struct rx_queue *queue = *each;
		double share = lineup->all_threads
				       ? ratio(queue->counts.packets, port->polled.packets)
				       : ratio(polls_rx_pps(&queue->counts), port_pps);
		double rate_pps = offered_pps * (share > 1 ? 1 : share);

		if (queue->owner != port->pid || queue->id.port != port->port || !(rate_pps > 0))
			continue;

		double packets = rate_pps * seconds(gap->duration_ns);

		*array_push(&lineup->exposures) = (struct exposure){ gap, rate_pps, packets };
		gap->arrived_packets = fmax(gap->arrived_packets, packets);
		gap->lost_packets = fmax(gap->lost_packets, 0);
	}
}

/* Whether drops in the gap may have been counted on either side of a reading at that time. */
static bool straddles(const struct gap *gap, uint64_t read_ns)
{
	return gap->window.from_ns < read_ns + READING_DELAY_NS && gap->window.to_ns > read_ns;
}

static void gather(struct lineup *lineup, struct gaps *gaps, const port_readings *readings)
{
	struct gap *gap = gaps->all.items, *end = gap + gaps->all.count;
	uint64_t latest_end_ns = 0; /* of the gaps exposed so far */

	array_each(reading, readings) {
		struct period period = reading->period;
		bool joins = lineup->spans.count && latest_end_ns > period.from_ns;
		bool is_last = reading + 1 == readings->items + readings->count;
		size_t first = lineup->exposures.count;

		for (; gap < end && (gap->window.from_ns < period.to_ns ||
				     (is_last && straddles(gap, period.to_ns)));
		     gap++) {
			size_t before = lineup->exposures.count;

			if (gap->window.to_ns > period.from_ns)
				expose(lineup, gap,
				       offered_pps_at(readings, reading - readings->items, gap));
			if (lineup->exposures.count == before)
				continue;
			joins |= lineup->spans.count && straddles(gap, period.from_ns);
			latest_end_ns = MAX(latest_end_ns, gap->window.to_ns);
		}
		if (!joins)
			array_push(&lineup->spans)->first = first;

		struct span *span = &lineup->spans.items[lineup->spans.count - 1];

		span->missed += (double)reading->missed;
		span->end = lineup->exposures.count;
	}
}

static double excess_packets(const struct lineup *lineup, const struct span *span, double ring)
{
	double sum = 0;

	for (size_t i = span->first; i < span->end; i++)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): spans lie within the list */
		sum += fmax(lineup->exposures.items[i].packets - ring, 0);
	return sum;
}

static double most_packets(const struct lineup *lineup, const struct span *span)
{
	double most = 0;

	for (size_t i = span->first; i < span->end; i++)
		most = fmax(most, lineup->exposures.items[i].packets);
	return most;
}

/* The ring with which the span's gaps lose what it lost, at this multiple of the rate; or 0. */
static double ring_of_span(const struct lineup *lineup, const struct span *span, double scale)
{
	double low = 0, high = most_packets(lineup, span);

	for (int step = 0; step < 40; step++) {
		double middle = (low + high) / 2;
		bool loses_more = scale * excess_packets(lineup, span, middle) > span->missed;

		*(loses_more ? &low : &high) = middle;
	}
	return scale * low;
}

/* Above zero if enough of the spans bear out a ring of this size. */
static int support(const struct lineup *lineup, double ring)
{
	int score = 1;

	array_each(span, &lineup->spans) {
		if (!span->missed) {
			score -= most_packets(lineup, span) > ring * AGREEING_FACTOR ? 2 : 0;
			continue;
		}

		double least = ring_of_span(lineup, span, 1 / RATE_ERROR);
		double most = ring_of_span(lineup, span, RATE_ERROR);

		if (most >= SMALLEST_RING)
			score += least <= ring * SPARE_SHARE && ring <= most * SPARE_SHARE ? 1 : -2;
	}
	return score;
}

static double fit_ring(const struct lineup *lineup)
{
	size_list sizes = { 0 };
	double held = 0; /* by a gap that lost nothing */

	array_each(span, &lineup->spans) {
		if (!span->missed)
			held = fmax(held, most_packets(lineup, span));
		else if (ring_of_span(lineup, span, RATE_ERROR) >= SMALLEST_RING)
			*array_push(&sizes) = fmax(ring_of_span(lineup, span, 1), SMALLEST_RING);
	}
	if (!sizes.count)
		return NAN;
	array_sort(&sizes, smallest_first);

	double ring = sizes.items[sizes.count / 2];

	array_free(&sizes);
	if (held > ring && support(lineup, held) > support(lineup, ring))
		ring = held;
	return support(lineup, ring) > 0 ? round(ring) : NAN;
}

/* In a gap many times as long as the ring, the ring's part is less than the error in the rate. */
static bool is_vague(const struct lineup *lineup, double ring)
{
	array_each(span, &lineup->spans)
		if (span->missed && most_packets(lineup, span) > ring &&
		    most_packets(lineup, span) < VAGUE_RINGS * ring)
			return false;
	return true;
}

static double stated_ring(const struct report *report, const struct port *port)
{
	for (size_t i = 0; report->nics && i < report->nics->all.count; i++) {
		const struct nic_record *setup = &report->nics->all.items[i]->setup;

		if (setup->pid == port->pid && setup->port == port->port && setup->rx_ring)
			return (double)setup->rx_ring;
	}
	return NAN;
}

static void add_overflow(struct port_gaps *port, const struct exposure *exposure, double lost)
{
	struct overflow *last =
		port->overflows.count ? &port->overflows.items[port->overflows.count - 1] : NULL;

	if (!last || last->gap != exposure->gap)
		last = array_push(&port->overflows);
	last->gap = exposure->gap;
	last->rate_pps = fmax(last->rate_pps, exposure->rate_pps);
	last->lost_packets += lost;
	exposure->gap->lost_packets += lost;
	port->explained_packets += lost;
}

static void share_out(struct lineup *lineup, const struct span *span)
{
	double ring = lineup->port->ring_packets;
	/* Gaps that only nearly filled the ring are blamed only if none did more. */
	double level = most_packets(lineup, span) > ring ? ring : FILLING_SHARE * ring;
	double excess = excess_packets(lineup, span, level), arrived = 0;

	for (size_t i = span->first; i < span->end; i++)
		if (lineup->exposures.items[i].packets > level)
			arrived += lineup->exposures.items[i].packets;
	for (size_t i = span->first; i < span->end; i++) {
		const struct exposure *exposure = &lineup->exposures.items[i];

		if (exposure->packets > level)
			add_overflow(lineup->port, exposure,
				     fmin(span->missed, arrived) * (exposure->packets - level) /
					     excess);
	}
}

static void size_up(struct lineup *lineup)
{
	struct port_gaps *port = lineup->port;

	port->needed_packets = port->rate_pps = NAN;
	array_each(exposure, &lineup->exposures) {
		if (!(exposure->packets <= port->needed_packets)) {
			port->needed_packets = exposure->packets;
			port->rate_pps = exposure->rate_pps;
		}
	}
	port->fill_ns = 1e9 * ratio(port->ring_packets, port->rate_pps);
	if (!port->overflows.count)
		return;

	/* A gap that began before the last one's backlog was gone needed more than it brought. */
	array_each(overflow, &port->overflows)
		port->needed_packets =
			fmax(port->needed_packets,
			     port->ring_packets +
				     fmin(overflow->lost_packets, overflow->gap->arrived_packets));
	port->advised_ring =
		(uint64_t)exp2(fmin(ceil(log2(SPARE_SHARE * port->needed_packets)), 62));
}

void losses_line_up(struct port_gaps *port, struct gaps *gaps, const struct report *report,
		    const port_readings *readings)
{
	struct lineup lineup = { .port = port, .all_threads = report->run.all_threads };

	gather(&lineup, gaps, readings);
	port->ring_packets = stated_ring(report, port->port);
	port->ring_source = RING_STATED;
	if (isnan(port->ring_packets)) {
		port->ring_packets = fit_ring(&lineup);
		port->ring_source = isnan(port->ring_packets) ? RING_UNKNOWN : RING_FITTED;
	}
	array_each(span, &lineup.spans) {
		++*(span->missed ? &port->losing_spans : &port->clean_spans);
		if (span->missed && port->ring_source)
			share_out(&lineup, span);
	}
	size_up(&lineup);
	if (port->ring_source == RING_FITTED && is_vague(&lineup, port->ring_packets)) {
		port->ring_source = RING_UNKNOWN;
		port->ring_packets = port->fill_ns = NAN;
	}
	array_free(&lineup.exposures);
	array_free(&lineup.spans);
}
