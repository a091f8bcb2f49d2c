/*
 * ethtool_stats.pl prints, period by period and in the order of their names, the counters that
 * changed:
 *
 *	Ethtool(eth0    ) stat:     12048409 (     12,048,409) <= rx_discards_phy /sec
 *
 * So a counter that is missing is zero, but only in a period that is all there.
 */
#include <errno.h>
#include <math.h>

#include "base/clock.h"
#include "import/ethtool/paste.h"
#include "recording/schema.h"

#define OPENING "Ethtool("
#define HEADER "Show adapter"
#define ARROW "<= "
#define UNIT "/sec"

/* A counter that moved this fast does not just stop. */
#define BUSY_PER_S 1000
/* Each period stands for every counter, however few it lists. */
#define MOST_RATES 50000000

struct rate {
	const char *interface;
	const char *name;
	double per_s;
};

struct parser {
	struct paste *paste;
	struct document *document;
	const struct line *first_header;
	const struct line *header; /* of this period; NULL before the first */
	struct snapshot *last;
	bool lacks_start;
};

bool periods_recognise(struct document *document)
{
	array_each(line, &document->lines)
		if (strstr(line->text, OPENING) && strstr(line->text, ") stat:"))
			return true;
	return false;
}

static const char *trimmed(struct arena *arena, const char *start, const char *end)
{
	start += strspn(start, " \t");
	while (end > start && strchr(" \t", end[-1]))
		end--;
	return arena_printf(arena, "%.*s", end > start ? (int)(end - start) : 0, start);
}

/* The rate is printed twice, which shows a damaged one. */
static bool parse(struct arena *arena, const char *text, struct rate *rate)
{
	const char *close = strchr(text, ')');
	const char *colon = close ? strchr(close, ':') : NULL;
	const char *open = colon ? strchr(colon, '(') : NULL;
	const char *end = open ? strchr(open, ')') : NULL;
	const char *arrow = end ? strstr(end, ARROW) : NULL;
	const char *unit = arrow ? strstr(arrow, UNIT) : NULL;
	double again;

	if (!unit)
		return false;
	rate->interface = trimmed(arena, text + strlen(OPENING), close);
	rate->name = trimmed(arena, arrow + strlen(ARROW), unit);
	return number_real(trimmed(arena, colon + 1, open), '.', &rate->per_s) &&
	       number_real(trimmed(arena, open + 1, end), '.', &again) && again == rate->per_s &&
	       *rate->interface && *rate->name;
}

static struct snapshot *period_for(struct parser *parser, const struct line *line,
				   const struct rate *rate)
{
	snapshot_list *periods = &paste_nic(parser->paste, rate->interface)->periods;
	struct snapshot *period = periods->count ? periods->items[periods->count - 1] : NULL;
	bool is_here = period && period->document == parser->document;

	if (is_here && (!parser->header || period->line > parser->header) &&
	    !snapshot_find(period, rate->name))
		return period;
	/* Where later periods have a header, the first has lost its start. */
	if (is_here && parser->header && period->line < parser->first_header)
		period->is_partial = true;
	period = paste_snapshot(parser->paste, parser->document, line);
	period->is_partial = parser->lacks_start && !parser->last && !parser->header;
	*array_push(periods) = period;
	return period;
}

static bool is_last(const struct document *document, const struct line *line)
{
	while (++line < document->lines.items + document->lines.count)
		if (strstr(line->text, OPENING))
			return false;
	return true;
}

static int take_line(struct parser *parser, const struct line *line, struct error *err)
{
	const char *text = strstr(line->text, OPENING);
	struct rate rate;

	if (strstr(line->text, HEADER))
		parser->header = line;
	if (text && parse(&parser->paste->memory, text, &rate)) {
		parser->last = period_for(parser, line, &rate);
		snapshot_add(parser->last,
			     (struct reading){ rate.name, (uint64_t)llround(rate.per_s), line });
		return 0;
	}

	bool is_stub = line->may_be_cut && *line->text &&
		       strncmp(line->text, OPENING, strlen(line->text)) == 0;
	parser->lacks_start |= !text && strstr(line->text, ARROW) && strstr(line->text, UNIT);
	if (!text && !is_stub)
		return 0;
	if (!parser->last || !is_last(parser->document, line)) {
		document_error(parser->document, line, err,
			       "this line of ethtool_stats.pl is wrapped, cut or damaged");
		error_remedy(err,
			     "each should read: Ethtool(IFACE) stat: 1234 (1,234) <= NAME /sec");
		return -EINVAL;
	}
	if (!parser->header || parser->last->line > parser->header)
		parser->last->is_partial = true;
	return 0;
}

int periods_read(struct paste *paste, struct document *document, struct error *err)
{
	struct parser parser = { paste, document, .first_header = document_find(document, HEADER) };

	array_each(line, &document->lines) {
		int rc = take_line(&parser, line, err);

		if (rc < 0)
			return rc;
	}
	return 0;
}

/* Whether it stops just where the period before it went on with busy counters. */
static bool stops_short(const struct snapshot *period, const struct snapshot *before)
{
	const char *last_name = "";
	bool lacks_end = false;

	table_each(struct reading, reading, &period->readings)
		last_name = reading->name;
	table_each(struct reading, reading, &before->readings)
		lacks_end |= strcmp(reading->name, last_name) > 0 &&
			     (int64_t)reading->value >= BUSY_PER_S;
	return lacks_end;
}

static bool is_busy(const struct pasted_nic *nic, const struct snapshot *period,
		    enum nic_quantity quantity)
{
	table_each(struct reading, reading, &period->readings) {
		const struct nic_counter *counter =
			nic_counter_find(nic->driver, reading->name, NULL);

		if (counter && counter->quantity == quantity &&
		    (int64_t)reading->value >= BUSY_PER_S)
			return true;
	}
	return false;
}

static bool receives(const struct pasted_nic *nic, const struct snapshot *period)
{
	return is_busy(nic, period, NIC_OFFERED) || is_busy(nic, period, NIC_PASSED) ||
	       is_busy(nic, period, NIC_RECEIVED);
}

/* A traffic generator's interface often has the same name as the one that it is cabled to. */
static void drop_generator(struct paste *paste, struct pasted_nic *nic)
{
	bool any_receives = false;
	size_t kept = 0;

	array_each(period, &nic->periods)
		any_receives |= receives(nic, *period);
	array_each(period, &nic->periods)
		if (!any_receives || (*period)->is_partial || receives(nic, *period) ||
		    !is_busy(nic, *period, NIC_SENT))
			nic->periods.items[kept++] = *period;
	if (kept < nic->periods.count)
		paste_note(paste, nic, "the sending side",
			   "periods that only send were left out, as another machine's or another "
			   "run's, since others under the same name receive",
			   "report them on their own");
	nic->periods.count = kept;
}

static size_t count_whole(const snapshot_list *periods)
{
	struct snapshot **last = periods->items + periods->count - 1;
	size_t whole = 0;

	if (periods->count > 1 && stops_short(last[0], last[-1]))
		last[0]->is_partial = true;
	array_each(period, periods)
		whole += !(*period)->is_partial;
	return whole;
}

static int rate_of(const struct pasted_nic *nic, const struct snapshot *period, const char *name,
		   uint64_t *per_s, struct error *err)
{
	const struct reading *reading = snapshot_find(period, name);
	int64_t rate = reading ? (int64_t)reading->value : 0;

	*per_s = rate < 0 ? -(uint64_t)rate : (uint64_t)rate;
	if (rate >= 0)
		return 0;

	const struct nic_counter *counter = nic_counter_find(nic->driver, name, NULL);
	if (!counter || nic_counter_is_gauge(counter))
		return 0;
	document_error(period->document, reading->line, err,
		       "%s went backwards, so the NIC was reset in this period", name);
	error_remedy(err, "leave the period out");
	return -EINVAL;
}

static int check_size(const struct pasted_nic *nic, size_t counters, struct error *err)
{
	const struct snapshot *first = nic->periods.items[0];

	if (counters > COUNTS_MAX)
		return paste_refuse_counters(first->document, first->line, err);
	if (counters * nic->periods.count <= MOST_RATES)
		return 0;
	document_error(first->document, first->line, err,
		       "%zu periods of %zu counters make over %d rates", nic->periods.count,
		       counters, MOST_RATES);
	error_remedy(err, "cut out the periods that matter");
	return -EINVAL;
}

int periods_put(struct paste *paste, struct pasted_nic *nic, struct error *err)
{
	drop_generator(paste, nic);

	size_t whole = count_whole(&nic->periods);
	struct snapshot all = { 0 };
	ARRAY(const char *) names = { 0 };
	ARRAY(uint64_t) values = { 0 };
	struct record record = { .span_ns = NS_PER_S };
	int rc = 0;

	if (whole < nic->periods.count)
		paste_note(paste, nic, "part of the counters",
			   whole ? "a period that is cut off was left out"
				 : "the output is cut off, so counters that it lacks are unknown",
			   "paste whole periods, from one \"" HEADER "\" to the next");
	array_each(period, &nic->periods)
		if (!whole || !(*period)->is_partial)
			table_each(struct reading, reading, &(*period)->readings)
				snapshot_add(&all, *reading);
	table_each(struct reading, reading, &all.readings)
		*array_push(&names) = reading->name;
	rc = check_size(nic, names.count, err);
	record.nic_counts.layout = paste_put_names(paste, nic, names.items, names.count);
	record.nic_counts.flags = NIC_COUNTS_PRINTED | (whole ? NIC_COUNTS_SPARSE : 0);
	array_each(period, &nic->periods) {
		if (whole && (*period)->is_partial)
			continue;
		values.count = 0;
		array_each(name, &names)
			rc = rc ?: rate_of(nic, *period, *name, array_push(&values), err);
		if (rc < 0)
			break;
		record.time_ns += record.span_ns;
		record.nic_counts.values = (struct counts){ values.items, values.count };
		paste_put(paste, nic, record);
	}
	table_free(&all.readings);
	array_free(&names);
	array_free(&values);
	return rc;
}
