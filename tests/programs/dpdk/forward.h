#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAX_PORTS 4
#define MAX_QUEUES 32
#define MAX_THREADS 32
#define MAX_BURST 2048
#define MAX_RINGS 64

struct settings {
	int ports;
	int queues;
	int threads;
	int cpu; /* of every polling thread; negative spreads them, from the last CPU down */
	int burst;
	int work_ns;	  /* for each packet */
	int burst_ns;	  /* for each poll that returns packets */
	int nap_us;	  /* after each poll that returns packets */
	int idle_nap_us;  /* after each that does not */
	int stall_us;	  /* ten times a second */
	int routes_us;	  /* for which each update holds the lock */
	int routes_mutex; /* that lock sleeps, instead of spinning */
	int worker;	  /* the work is done by another thread, behind a ring */
	int rings; /* the one poller passes each burst through one of so many rings of its own */
	int no_rx; /* the ports never receive */
	int refuse_tx;
	int lost_pct; /* ports with rates miss this share of what they pass, however idle the CPU */
	int telemetry;
	int answer_ms; /* how long telemetry takes over the counters of ports with rates */
};

/* What the program itself saw. */
struct queue_counts {
	uint64_t polls;
	uint64_t empty_polls;
	uint64_t packets;
	uint64_t offered;
	uint64_t accepted;
	uint64_t called_back_polls;
	uint64_t called_back_offered;
	int tid;
	uint16_t port;
	uint16_t queue;
} __attribute__((aligned(64)));

extern struct settings settings;
extern struct queue_counts counts[MAX_PORTS][MAX_QUEUES];

struct rte_eth_fp_ops;

/* Prints a line with the time of a poll on port 0 as it was, and what has been added since. */
void compare_with_twin(const struct rte_eth_fp_ops *original);

void nic_started(uint16_t port);
void nic_set_rates(const char *list);
void nic_tell_ring(const char *packets);
void nic_name_as_pci(const char *value);

void routes_start(const char *microseconds);
void look_up_routes(void);

void pollers_start(void);
void pollers_stop(void);
void pollers_run_here(int milliseconds);
