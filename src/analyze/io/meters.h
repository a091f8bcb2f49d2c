/* The sums behind struct io, by the place where they were counted. Private to this folder. */
#pragma once

#include "analyze/io/io.h"
#include "base/table.h"

struct io_sums {
	uint64_t start_ns; /* in a series */
	uint64_t known;
	double counts[IO_QUANTITIES];
	double ns[IO_QUANTITIES];
};

struct io_meter {
	struct io_meter_record is;
	struct io_sums total;
	ARRAY(struct io_sums) series;
	double running_ns; /* of its bytes */
	bool was_impossible;
	bool is_taken; /* by a device */

	/* Time, by the histogram's bucket for the busier direction's KB/s in each tick. */
	ARRAY(uint64_t) ns_by_load;
	struct io_sums tick;
};

/* A group of perf stat's that holds a free-running counter. */
struct free_runner {
	size_t index;
	enum io_quantity quantity;
	int stack, part;
};

typedef ARRAY(struct free_runner) free_runner_list;

struct io_meters {
	struct table by_name;	   /* of struct io_meter */
	struct table devices;	   /* of struct io_device_record, by address */
	struct table free_runners; /* of free_runner_list, by group */
};

#define LOAD_UNIT_BYTES 1000.0

void io_meters_take(struct report *report, const struct record *record);
void io_meters_finish(struct io_meters *meters);
void io_meters_free(struct io_meters *meters);

/* NULL if there is none, or it counted nothing. */
struct io_meter *io_meter_find(const struct io_meters *meters, const char *name);

struct io_rates io_rates_of(const struct io_sums *sums);

/* What a second of these rates puts on the link. Missing transactions are taken to be full. */
struct pcie_cost io_rates_cost(const struct io_rates *rates, const struct pcie_link *link);

static inline double dma_amount(const double *figures)
{
	return or_zero(figures[IO_WRITE_BYTES]) + or_zero(figures[IO_READ_BYTES]);
}

/* devices.c */
void io_list_devices(struct report *report);

/* match.c */

/* What the watched ports of one card delivered and sent in a second; NAN if none was counted. */
struct card_load {
	double rx_bytes, tx_bytes, packets;
};

struct card_load card_load_of(const struct report *report, const char *address);
bool is_same_card(const struct report *report, const char *a, const char *b);

/* The one meter whose traffic is that of the device's card, or NULL after saying why not. */
struct io_meter *io_match_meter(struct report *report, const struct io_device_record *device,
				const char *label);
