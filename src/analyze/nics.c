#include "analyze/nics.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/param.h>

#include "analyze/nic_account.h"
#include "analyze/phases/signals.h"
#include "analyze/report.h"
#include "base/hash.h"

#define MOST_QUEUES 4096
#define FULL_WIRE_PCT 98
#define IMPOSSIBLE_WIRE_PCT 103 /* a link's clock and the readings' times are not exact */

struct slot {
	const char *name;
	const struct nic_counter *counter;
	long queue;
	bool counts; /* if not, a counter of a lower rank has the same packets */
};

struct layout {
	ARRAY(struct slot) slots;
	bool classified;
};

struct counter_total {
	const struct nic_counter *counter;
	double total;
};

struct queue_sums {
	bool listed;
	double packets, polls, arms;
};

struct books {
	struct nic nic;
	const struct nic_driver *driver;
	struct table layouts, counter_totals;
	struct nic_sums run, aligned;
	ARRAY(struct nic_sums) series;
	ARRAY(struct queue_sums) queues;
};

static struct books *find_books(struct report *report, const char *name, uint64_t pid, bool add)
{
	uint64_t key[] = { hash_bytes(name, strlen(name)), pid };

	if (!add)
		return report->nics ? table_find(&report->nics->books, key, sizeof(key)) : NULL;
	if (!report->nics)
		report->nics = alloc_zeroed(1, sizeof(*report->nics));
	return table_get(&report->nics->books, key, sizeof(key), sizeof(struct books));
}

static void take_setup(struct report *report, const struct nic_record *record)
{
	struct books *books = find_books(report, record->name, record->pid, true);
	struct nic_record *setup = &books->nic.setup;
	uint64_t earlier_speed = setup->speed_bits_per_s;
	const char **texts[] = { &setup->name,	      &setup->driver,  &setup->firmware,
				 &setup->pci_address, &setup->options, &setup->cpus };

	*setup = *record;
	for (size_t i = 0; i < LENGTH(texts); i++)
		*texts[i] = arena_string(&report->strings, *texts[i]);
	/* A link that has gone down by the end has no speed. */
	setup->speed_bits_per_s = setup->speed_bits_per_s ?: earlier_speed;
	books->driver = nic_driver_find(setup->driver, setup->pid);
	books->nic.family = books->driver->family;
}

static void take_names(struct report *report, const struct nic_names_record *record)
{
	struct books *books = find_books(report, record->nic, record->pid, false);

	if (!books)
		return;

	struct layout *layout = table_get(&books->layouts, &record->layout, sizeof(record->layout),
					  sizeof(*layout));
	if (record->first != layout->slots.count)
		return;
	for (char *name = arena_string(&report->strings, record->names), *end;
	     (end = strchr(name, '\n')); name = end + 1) {
		*end = '\0';
		array_push(&layout->slots)->name = name;
	}
}

static void classify(struct layout *layout, const struct nic_driver *driver)
{
	int best_rank[NIC_QUANTITY_COUNT];

	for (size_t i = 0; i < LENGTH(best_rank); i++)
		best_rank[i] = INT_MAX;
	array_each(slot, &layout->slots) {
		slot->counter = nic_counter_find(driver, slot->name, &slot->queue);
		if (slot->counter)
			best_rank[slot->counter->quantity] =
				MIN(best_rank[slot->counter->quantity], slot->counter->rank);
	}
	array_each(slot, &layout->slots)
		slot->counts =
			slot->counter && slot->counter->rank == best_rank[slot->counter->quantity];
	layout->classified = true;
}

static void add_to_queue(struct books *books, const struct slot *slot, double value)
{
	enum nic_quantity quantity = slot->counter->quantity;
	bool is_action = quantity == NIC_XDP_DROPS || quantity == NIC_XDP_TX ||
			 quantity == NIC_XDP_REDIRECTS;

	if (slot->queue < 0 || slot->queue >= MOST_QUEUES)
		return;

	struct queue_sums *queue = array_slot(&books->queues, slot->queue);
	if (quantity == NIC_RECEIVED || (is_action && books->driver->xdp_apart)) {
		queue->listed = true;
		queue->packets += value;
	} else if (quantity == NIC_POLLS) {
		queue->polls += value;
	} else if (quantity == NIC_ARMS) {
		queue->arms += value;
	}
}

static void add_sums(struct nic_sums *sum, const struct nic_sums *more)
{
	sum->span_ns += more->span_ns;
	sum->weight += more->weight;
	for (size_t i = 0; i < NIC_QUANTITY_COUNT; i++) {
		sum->known[i] |= more->known[i];
		sum->values[i] += more->values[i];
	}
}

static struct nic_sums sum_record(struct books *books, const struct layout *layout,
				  const struct record *record)
{
	struct nic_sums sums = { .span_ns = record_counted_ns(record),
				 .weight =
					 record->span_ns ? seconds(record_counted_ns(record)) : 1 };

	for (size_t i = 0; i < layout->slots.count; i++) {
		const struct slot *slot = &layout->slots.items[i];
		double value = (double)counts_at(record->nic_counts.values, i);

		if (slot->counter)
			add_to_queue(books, slot, value);
		if (!slot->counter || !slot->counts)
			continue;
		if (nic_counter_is_gauge(slot->counter))
			value *= sums.weight / (double)record_readings(record);
		sums.known[slot->counter->quantity] = true;
		sums.values[slot->counter->quantity] += value;
		if (value > 0) {
			uintptr_t key = (uintptr_t)slot->counter;
			struct counter_total *total = table_get(&books->counter_totals, &key,
								sizeof(key), sizeof(*total));

			*total = (struct counter_total){ slot->counter, total->total + value };
		}
	}
	return sums;
}

static void take_counts(struct report *report, const struct record *record)
{
	const struct nic_counts_record *counts = &record->nic_counts;
	struct books *books = find_books(report, counts->nic, counts->pid, false);

	if (!books)
		return;
	if (counts->flags & NIC_COUNTS_RESET) {
		books->nic.resets += record_readings(record);
		return;
	}

	struct layout *layout =
		table_find(&books->layouts, &counts->layout, sizeof(counts->layout));
	if (!layout)
		return;
	if (!layout->classified)
		classify(layout, books->driver);

	struct nic_sums sums = sum_record(books, layout, record);
	add_sums(&books->run, &sums);
	signals_add_nic(report, record, &sums);
	if (counts->flags & NIC_COUNTS_ALIGNED)
		add_sums(&books->aligned, &sums);
	if (record->span_ns)
		add_sums(series_at(&books->series, &report->timeline, record), &sums);
	books->nic.counted = true;
	books->nic.rates_printed |= !!(counts->flags & NIC_COUNTS_PRINTED);
	books->nic.sparse |= !!(counts->flags & NIC_COUNTS_SPARSE);
}

static void take(struct report *report, const struct record *record)
{
	if (record->type == RECORD_NIC)
		take_setup(report, &record->nic);
	else if (record->type == RECORD_NIC_NAMES)
		take_names(report, &record->nic_names);
	else if (record->type == RECORD_NIC_COUNTS)
		take_counts(report, record);
}

/* Drivers list queues that are not in use, and some count by queue only part of the traffic. */
static void list_queues(struct books *books)
{
	struct nic *nic = &books->nic;
	double time_s = seconds(books->run.span_ns), packets = 0;

	array_each(queue, &books->queues)
		packets += queue->packets;
	if (!(packets > nic->figures.total.delivered / 2))
		return;

	bool polled = !isnan(nic->figures.total.polls);
	for (size_t i = 0; i < books->queues.count; i++) {
		const struct queue_sums *queue = &books->queues.items[i];

		if (queue->packets > 0 || (queue->listed && i < nic->setup.rx_queues))
			*array_push(&nic->queues) = (struct nic_queue){
				.number = i,
				.packets = queue->packets,
				.pps = ratio(queue->packets, time_s),
				.polls_per_s = polled ? ratio(queue->polls, time_s) : NAN,
				.arms_per_s = polled ? ratio(queue->arms, time_s) : NAN,
			};
	}
}

static void list_evidence(struct books *books, const struct nic_view *view)
{
	for (enum nic_quantity quantity = 0; quantity < NIC_QUANTITY_COUNT; quantity++)
		table_each(struct counter_total, sum, &books->counter_totals) {
			if (sum->counter->quantity != quantity || view->hidden[quantity])
				continue;

			bool gauge = nic_counter_is_gauge(sum->counter);

			*array_push(&books->nic.evidence) = (struct nic_evidence){
				sum->counter->pattern, nic_quantity_name(quantity),
				gauge ? sum->total / books->run.weight : sum->total,
				gauge ? NAN : ratio(sum->total, seconds(books->run.span_ns))
			};
		}
}

static void note(struct report *report, const struct nic *nic, const char *what, const char *why,
		 const char *remedy)
{
	report_unavailable(report,
			   arena_printf(&report->strings, "%s of %s", what, nic->setup.name), why,
			   remedy);
}

static void refuse_impossible_rate(struct report *report, struct nic *nic)
{
	struct nic_figures *figures = &nic->figures;
	double bits_per_s = fmax(figures->rx_wire_bits_per_s, figures->tx_wire_bits_per_s);

	if (!(fmax(figures->rx_wire_pct, figures->tx_wire_pct) > IMPOSSIBLE_WIRE_PCT))
		return;
	note(report, nic, "the link utilisation",
	     arena_printf(&report->strings, "its counters give %s, more than a link of %s carries",
			  units_scaled(bits_per_s, "b/s").text,
			  units_scaled((double)nic->setup.speed_bits_per_s, "b/s").text),
	     report->run.target_kind == TARGET_IMPORT ? "check --speed and --interval"
						      : "record for longer");
	figures->rx_wire_pct = figures->tx_wire_pct = NAN;
	array_each(interval, &nic->series)
		interval->rx_wire_pct = interval->tx_wire_pct = NAN;
}

static void note_gaps(struct report *report, const struct nic *nic)
{
	if (nic->bypassed)
		note(report, nic, "ring drops and delivered packets",
		     "its port passes packets that the kernel's queues do not count: they go to "
		     "DPDK, RDMA or a virtual function, or those counters were left out",
		     "for DPDK, record the program: whystall record -p PID");
	if (nic->resets)
		note(report, nic, "part of the counts",
		     arena_printf(&report->strings, "its counters were reset %" PRIu64 " time%s",
				  nic->resets, nic->resets == 1 ? "" : "s"),
		     "the rates leave those moments out");
}

static void close_books(struct report *report, struct books *books)
{
	struct nic *nic = &books->nic;
	struct nic_view view;

	nic_view_init(&view, books->driver, nic, &books->run);
	nic->figures = nic_account(&view, &books->run);
	/* The first and last spans of a NIC that lags hold counts from another time. */
	if (books->aligned.span_ns && books->aligned.span_ns >= books->run.span_ns / 3) {
		struct nic_flow total = nic->figures.total;

		nic->figures = nic_account(&view, &books->aligned);
		total.unaccounted = total.offered * ratio(nic->figures.total.unaccounted,
							  nic->figures.total.offered);
		nic->figures.total = total;
	}
	array_each(sums, &books->series)
		*array_push(&nic->series) = nic_account(&view, sums);
	list_queues(books);
	list_evidence(books, &view);
	refuse_impossible_rate(report, nic);
	note_gaps(report, nic);
}

static void finish(struct report *report)
{
	if (!report->nics)
		return;
	table_each(struct books, books, &report->nics->books) {
		close_books(report, books);
		*array_push(&report->nics->all) = &books->nic;
	}
}

static void free_nics(struct report *report)
{
	if (!report->nics)
		return;
	table_each(struct books, books, &report->nics->books) {
		table_each(struct layout, layout, &books->layouts)
			array_free(&layout->slots);
		table_free(&books->layouts);
		table_free(&books->counter_totals);
		array_free(&books->series);
		array_free(&books->queues);
		array_free(&books->nic.series);
		array_free(&books->nic.queues);
		array_free(&books->nic.evidence);
	}
	table_free(&report->nics->books);
	array_free(&report->nics->all);
	free(report->nics);
}

const struct analysis nics_analysis = { take, finish, free_nics };

const struct nic *nics_find(const struct nics *nics, const char *name)
{
	if (!nics || !*name)
		return NULL;
	array_each(nic, &nics->all)
		if (strcmp((*nic)->setup.name, name) == 0 ||
		    strcmp((*nic)->setup.pci_address, name) == 0)
			return *nic;
	return NULL;
}

bool nic_has_a_wire(const struct nic *nic)
{
	if (nic_is_veth(nic) || strcmp(nic->family, "virtio") == 0)
		return false;
	return strcmp(nic->family, "generic") != 0 || *nic->setup.pci_address;
}

double nic_compresses(const struct nic *nic)
{
	const char *options = nic->setup.options;
	const struct nic_flow *total = &nic->figures.total;

	if (total->compressed > 0 || strstr(options, "rx_cqe_compress=on"))
		return 1;
	if (strstr(options, "rx_cqe_compress=off") || strstr(options, "rxq_cqe_comp_en=0"))
		return 0;
	/* DPDK's driver compresses unless it is told not to. */
	if (nic_is_dpdk(nic) && strcmp(nic->family, "mlx5") == 0)
		return 1;
	return total->compressed == 0 && total->delivered > 0 ? 0 : NAN;
}

double nic_filled_speed(double wire_bits_per_s)
{
	static const double speeds[] = { 1e9,  2.5e9, 5e9,   10e9,  25e9, 40e9,
					 50e9, 100e9, 200e9, 400e9, 800e9 };

	for (size_t i = 0; i < LENGTH(speeds); i++) {
		double pct = percent(wire_bits_per_s, speeds[i]);

		if (pct >= FULL_WIRE_PCT && pct <= IMPOSSIBLE_WIRE_PCT)
			return speeds[i];
	}
	return NAN;
}
