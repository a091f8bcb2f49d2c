/*
 * xdp_rxq_info, from the kernel's samples, prints each period's packet rate twice: by CPU, with a
 * total, and by queue and CPU. Each table is a check that the other was not cut.
 */
#include <linux/bpf.h>
#include <math.h>

#include "base/clock.h"
#include "import/napi/napi.h"

#define TITLE "Running XDP on dev:"
#define CPU_ROW "XDP-RX CPU"
#define QUEUE_ROW "rx_queue_index"
#define AGREEMENT 0.02 /* the tables are read at slightly different moments */
#define IMPOSSIBLE_PPS 1e11

struct rate {
	uint64_t queue;
	uint64_t cpu;
	double pps;
};

struct rates {
	ARRAY(struct rate) rows;
	double sum_pps;
};

struct period {
	const char *nic;
	uint64_t action;
	struct rates by_cpu;
	struct rates by_queue;
	double total_pps; /* NAN without its line */
};

struct reading {
	struct document *document;
	ARRAY(struct period) periods;
	const char *nic;
	uint64_t action;
	bool in_period;
};

static bool recognises(struct document *document)
{
	return document_find(document, CPU_ROW) || document_find(document, QUEUE_ROW " ") ||
	       document_find(document, QUEUE_ROW "\t");
}

static const char *after(const char *text, const char *start)
{
	text += strspn(text, BLANKS);
	if (strncmp(text, start, strlen(start)) != 0)
		return NULL;
	text += strlen(start);
	return text + strspn(text, BLANKS);
}

static void read_title(struct reading *reading, const char *rest)
{
	static const char *const actions[] = {
		[XDP_ABORTED] = "action:XDP_ABORTED",	[XDP_DROP] = "action:XDP_DROP",
		[XDP_PASS] = "action:XDP_PASS",		[XDP_TX] = "action:XDP_TX",
		[XDP_REDIRECT] = "action:XDP_REDIRECT",
	};

	reading->nic = field_at(fields_of_words(&reading->document->memory, rest), 0);
	reading->action = XDP_ACTION_UNKNOWN;
	for (size_t i = 0; i < LENGTH(actions); i++)
		if (strstr(rest, actions[i]))
			reading->action = i;
	reading->in_period = false;
}

static struct period *period_for_row(struct reading *reading, bool is_by_cpu)
{
	struct period *last =
		reading->in_period ? &reading->periods.items[reading->periods.count - 1] : NULL;

	if (last && !(is_by_cpu && (last->by_queue.rows.count || !isnan(last->total_pps))))
		return last;
	reading->in_period = true;
	last = array_push(&reading->periods);
	*last = (struct period){ .nic = reading->nic, .action = reading->action, .total_pps = NAN };
	return last;
}

/* Some locales put a blank between thousands. Returns what follows the number, or NULL. */
static const char *read_pps(struct document *document, const char *text, double *pps)
{
	size_t length = strcspn(text, BLANKS);

	if (length <= 3)
		while (text[length] == ' ' && strspn(text + length + 1, DIGITS) == 3)
			length += 4;

	const char *number = arena_printf(&document->memory, "%.*s", (int)length, text);
	return number_whole(number, pps) && *pps < IMPOSSIBLE_PPS ? text + length : NULL;
}

static void add_rate(struct reading *reading, bool is_by_cpu, struct rate rate)
{
	struct period *period = period_for_row(reading, is_by_cpu);
	struct rates *rates = is_by_cpu ? &period->by_cpu : &period->by_queue;
	const struct rate *last =
		rates->rows.count ? &rates->rows.items[rates->rows.count - 1] : NULL;

	/* Rows come in order, so one that goes back is of the next period, without its headers. */
	if (last &&
	    (rate.queue == last->queue ? rate.cpu <= last->cpu : rate.queue < last->queue)) {
		reading->in_period = false;
		period = period_for_row(reading, is_by_cpu);
		rates = is_by_cpu ? &period->by_cpu : &period->by_queue;
	}
	*array_push(&rates->rows) = rate;
	rates->sum_pps += rate.pps;
}

static bool agree(double a, double b)
{
	return fabs(a - b) <= fmax(a, b) * AGREEMENT;
}

static int read_row(struct reading *reading, const struct line *line, const char *text,
		    bool is_by_cpu, struct error *err)
{
	struct rate rate = { .queue = NAPI_ANY };
	char *rest = (char *)text;

	if (!is_by_cpu) {
		long queue = strtol(text, &rest, 10);

		if (*rest++ != ':' || after(rest, "sum"))
			return 0;
		rate.queue = queue < 0 ? NAPI_ANY : (uint64_t)queue; /* -1 is all those over 64 */
	}

	const char *total = after(rest, "total");
	rate.cpu = strtoull(rest, &rest, 10);

	const char *end =
		read_pps(reading->document, total ?: rest + strspn(rest, BLANKS), &rate.pps);
	if (!end && !line->may_be_cut)
		return document_error(reading->document, line, err,
				      "this row of xdp_rxq_info has no whole number of packets");
	if (end && total) {
		struct period *period = period_for_row(reading, true);

		if (!line->may_be_cut || agree(rate.pps, period->by_cpu.sum_pps))
			period->total_pps = rate.pps;
	} else if (end && (*end || !line->may_be_cut)) {
		add_rate(reading, is_by_cpu, rate);
	}
	return 0;
}

static int read_line(struct reading *reading, const struct line *line, struct error *err)
{
	const char *rest;

	if ((rest = after(line->text, TITLE)))
		read_title(reading, rest);
	else if ((rest = after(line->text, CPU_ROW)))
		return read_row(reading, line, rest, true, err);
	else if ((rest = after(line->text, QUEUE_ROW)))
		return read_row(reading, line, rest, false, err);
	return 0;
}

static bool is_whole(const struct period *period)
{
	return period->total_pps > 0;
}

static void put_rate(struct import *import, const struct period *period, struct rate rate,
		     uint64_t end_ns)
{
	writer_put(import->writer,
		   &(struct record){ .type = RECORD_XDP_COUNT,
				     .time_ns = end_ns,
				     .span_ns = NS_PER_S,
				     .xdp_count = { period->nic, rate.queue, rate.cpu,
						    XDP_COUNT_ACTION, period->action,
						    (uint64_t)rate.pps, 0 } });
}

static void put_period(struct import *import, const struct period *period, uint64_t end_ns)
{
	const struct rates *rates = &period->by_queue;
	double total_pps = period->total_pps;

	if (!agree(rates->sum_pps, total_pps) && period->by_cpu.sum_pps > rates->sum_pps)
		rates = &period->by_cpu;
	array_each(rate, &rates->rows)
		put_rate(import, period, *rate, end_ns);
	if (!rates->rows.count || (total_pps > rates->sum_pps && !agree(rates->sum_pps, total_pps)))
		put_rate(import, period,
			 (struct rate){ NAPI_ANY, NAPI_ANY, fmax(total_pps - rates->sum_pps, 0) },
			 end_ns);
}

/* Periods that were cut, or had no traffic, count only if there are no others. */
static void put_periods(struct import *import, const struct reading *reading)
{
	uint64_t end_ns = import->origin_ns;
	bool has_whole = false;
	bool has_total = false;
	const char *nic = "";

	array_each(period, &reading->periods) {
		has_whole |= is_whole(period);
		has_total |= !isnan(period->total_pps);
	}
	array_each(period, &reading->periods) {
		if (has_whole && !is_whole(period))
			continue;
		/* Files on different NICs are of the same time. */
		if (*nic && strcmp(nic, period->nic) != 0)
			end_ns = import->origin_ns;
		nic = period->nic;
		end_ns += NS_PER_S;
		put_period(import, period, end_ns);
	}
	if (!has_total)
		import_unavailable(import, "the whole packet rate",
				   "xdp_rxq_info's total is missing, so there may be more CPUs and "
				   "queues than are shown",
				   "include a whole period, with its line 'XDP-RX CPU total'");
}

static int read_document(struct reading *reading, struct error *err)
{
	const struct line *title = document_find(reading->document, TITLE);
	int rc = 0;

	/* For a period whose title was cut off, the next one's holds. */
	read_title(reading, title ? after(strstr(title->text, TITLE), TITLE) : "");
	for (size_t i = 0; i < reading->document->lines.count && rc == 0; i++)
		rc = read_line(reading, &reading->document->lines.items[i], err);
	return rc;
}

static int read_all(struct import *import, const document_list *documents, struct error *err)
{
	struct reading reading = { 0 };
	int rc = 0;

	for (size_t i = 0; i < documents->count && rc == 0; i++) {
		reading.document = documents->items[i];
		rc = read_document(&reading, err);
	}
	if (rc == 0)
		put_periods(import, &reading);
	array_each(period, &reading.periods) {
		array_free(&period->by_cpu.rows);
		array_free(&period->by_queue.rows);
	}
	array_free(&reading.periods);
	return rc;
}

const struct importer xdp_rxq_info_importer = { "xdp_rxq_info", recognises, read_all, NULL };
