#include "analyze/gaps/books.h"

/* A beat no slower than this many gaps is only their own length. */
#define LEAST_GAPS_A_BEAT 4

static struct gaps *gaps_of(struct report *report)
{
	if (!report->gaps) {
		report->gaps = alloc_zeroed(1, sizeof(*report->gaps));
		report->gaps->books = alloc_zeroed(1, sizeof(*report->gaps->books));
	}
	return report->gaps;
}

static port_readings *readings_of(struct gaps *gaps, uint64_t pid, uint64_t port)
{
	uint64_t key[] = { pid, port };

	return table_get(&gaps->books->readings, key, sizeof(key), sizeof(port_readings));
}

static void take_gap(struct report *report, const struct record *record)
{
	const struct thread *thread = report_selected_thread(report, record->gap.tid);

	if (!thread || !record->gap.gap_ns || record->gap.gap_ns > record->span_ns ||
	    record->span_ns > record->time_ns)
		return;
	*array_push(&gaps_of(report)->all) = (struct gap){
		.thread = thread,
		.window = { record->time_ns - record->span_ns, record->time_ns },
		.duration_ns = record->gap.gap_ns,
		.cpu = record->gap.cpu_plus_one - 1,
		.arrived_packets = NAN,
		.lost_packets = NAN,
	};
}

static void take_reading(struct report *report, const struct record *record)
{
	const struct dpdk_port_stats_record *stats = &record->dpdk_port_stats;
	port_readings *readings = readings_of(gaps_of(report), stats->pid, stats->port);
	struct port_reading *last = readings->count ? &readings->items[readings->count - 1] : NULL;

	/* Some NICs refresh their counters only once a second, and stand still in between. */
	if (!last || last->received || last->missed)
		last = array_push(readings);
	period_add(&last->period, record);
	last->received = stats->rx_packets;
	last->missed = stats->rx_missed;
}

static void take(struct report *report, const struct record *record)
{
	if (record->type == RECORD_GAP)
		take_gap(report, record);
	else if (record->type == RECORD_DPDK_PORT_STATS)
		take_reading(report, record);
	else if (record->type == RECORD_BYSTANDER)
		*array_push(&gaps_of(report)->books->presences) =
			(struct presence){ record->time_ns, record->bystander };
	else if (record->type == RECORD_SAMPLE && table_count(&report->dpdk.programs))
		bystanders_take_sample(gaps_of(report), record);
}

static int earliest_first(const void *left, const void *right)
{
	const struct gap *a = left, *b = right;

	return COMPARE(a->window.from_ns, b->window.from_ns)
		       ?: COMPARE(a->thread->tid, b->thread->tid);
}

void gaps_sort(struct gaps *gaps)
{
	array_sort(&gaps->all, earliest_first);
}

static int worst_first(const void *left, const void *right)
{
	const struct gap *a = *(struct gap *const *)left, *b = *(struct gap *const *)right;

	return COMPARE(fmax(b->lost_packets, 0), fmax(a->lost_packets, 0)) ?: COMPARE(b->duration_ns, a->duration_ns) ?: earliest_first(a, b);
}

/* A main thread that only emptied the queues at start-up is no poller. */
static void keep_pollers(struct gaps *gaps)
{
	size_t kept = 0;

	array_each(gap, &gaps->all)
		if (gap->thread->poller)
			gaps->all.items[kept++] = *gap;
	gaps->found = gaps->all.count;
	gaps->all.count = kept;
}

static void explain(struct gaps *gaps, struct kernel_events *kernel)
{
	struct cause_tally tally = { 0 };

	array_each(gap, &gaps->all) {
		struct slow_interval interval = { gap->thread->tid, gap->window.to_ns,
						  period_ns(gap->window), NULL };
		struct usual usual = { .duration_ns = interval.span_ns - gap->duration_ns };

		gap->why = cause_attribute(kernel, &interval, &usual);
		cause_tally_add(&tally, &gap->why, gap->duration_ns, 0, gap->cpu);
	}
	cause_tally_finish(&tally, &gaps->causes);
}

/* Tracing starts a moment after counting, and the gaps before that say nothing of the cause. */
static bool was_watched(const struct gap *gap)
{
	return gap->why.was_watched || gap->why.cause != CAUSE_UNEXPLAINED;
}

static void sum_up(struct port_gaps *port)
{
	struct cause_tally tally = { .by_time = true };
	time_list times = { 0 };
	double most_lost = 0;
	bool any_watched = false;

	array_each(overflow, &port->overflows)
		any_watched |= was_watched(overflow->gap);
	array_each(overflow, &port->overflows) {
		const struct gap *gap = overflow->gap;

		if (any_watched && !was_watched(gap))
			continue;
		cause_tally_add(&tally, &gap->why, gap->duration_ns,
				gap->duration_ns -
					1e9 * overflow->lost_packets / overflow->rate_pps,
				gap->cpu);
	}
	cause_tally_finish(&tally, &port->causes);
	array_each(total, &port->causes)
		if (!port->leading || total->lost_ns > port->leading->lost_ns)
			port->leading = total;
	if (!port->leading)
		return;
	array_each(overflow, &port->overflows) {
		overflow->leads = overflow->gap->why.cause == port->leading->cause &&
				  was_watched(overflow->gap) == any_watched;
		if (!overflow->leads)
			continue;
		*array_push(&times) = overflow->gap->window.from_ns;
		if (overflow->lost_packets >= most_lost) {
			most_lost = overflow->lost_packets;
			port->worst = overflow->gap;
		}
	}
	port->beat = beat_find(&times, LEAST_GAPS_A_BEAT * (double)port->leading->longest_ns);
	array_free(&times);
	bystanders_accuse(port);
}

static void free_gaps(struct report *report)
{
	struct gaps *gaps = report->gaps;

	if (!gaps)
		return;
	array_each(gap, &gaps->all)
		array_free(&gap->bystanders);
	array_each(port, &gaps->ports) {
		array_free(&port->overflows);
		array_free(&port->causes);
	}
	table_each(port_readings, readings, &gaps->books->readings)
		array_free(readings);
	table_free(&gaps->books->readings);
	array_free(&gaps->books->sightings);
	array_free(&gaps->books->presences);
	array_free(&gaps->all);
	array_free(&gaps->worst);
	array_free(&gaps->causes);
	array_free(&gaps->ports);
	free(gaps->books);
	free(gaps);
	report->gaps = NULL;
}

static void finish(struct report *report)
{
	struct gaps *gaps = report->gaps;

	if (gaps)
		keep_pollers(gaps);
	if (!gaps || !gaps->all.count) {
		free_gaps(report);
		return;
	}
	gaps_sort(gaps);
	explain(gaps, &report->calls.kernel);
	bystanders_place(gaps, report);
	array_each(each, &report->dpdk.ports) {
		const port_readings *readings = readings_of(gaps, (*each)->pid, (*each)->port);

		if (!readings->count || !(*each)->polled.polls)
			continue;

		struct port_gaps *port = array_push(&gaps->ports);

		port->port = *each;
		losses_line_up(port, gaps, report, readings);
		sum_up(port);
	}
	array_each(gap, &gaps->all)
		*array_push(&gaps->worst) = gap;
	array_sort(&gaps->worst, worst_first);
}

const struct port_gaps *gaps_of_port(const struct gaps *gaps, uint64_t pid, uint64_t port)
{
	for (size_t i = 0; gaps && i < gaps->ports.count; i++)
		if (gaps->ports.items[i].port->pid == pid &&
		    gaps->ports.items[i].port->port == port)
			return &gaps->ports.items[i];
	return NULL;
}

const struct analysis gaps_analysis = { take, finish, free_gaps };
