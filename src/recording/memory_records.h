/* The records of what memory can do, and of where a process has it. record.h has their rules. */
#pragma once

#include <stdint.h>

#include "recording/counts.h"

#define NODES_MAX 1024

enum traffic {
	TRAFFIC_READ = 0,
	TRAFFIC_WRITE = 1,
	TRAFFIC_COPY = 2,
	TRAFFIC_TRIAD = 3, /* a = b + k * c */
	TRAFFIC_KINDS
};

static inline const char *traffic_name(enum traffic traffic)
{
	return (const char *const[]){ "read", "write", "copy", "triad" }[traffic];
}

/* Description, keyed by node, traffic and threads: what a node's CPUs got from its memory. */
struct memory_peak_record {
	uint64_t node;
	uint64_t traffic;
	uint64_t threads;
	uint64_t bytes_per_s;	  /* that the loop loads and stores */
	const char *instructions; /* that did best: "AVX-512 non-temporal" */
};

/* Description, keyed by both nodes: the time of a load that misses every cache. */
struct memory_latency_record {
	uint64_t cpu_node;
	uint64_t memory_node;
	uint64_t ps;
};

/* Description: the machine's DIMMs, as its firmware lists them. */
struct dimms_record {
	uint64_t dimms;
	uint64_t channels;	      /* that have one */
	uint64_t megatransfers_per_s; /* of the slowest */
	uint64_t bytes_per_s;	      /* of all the channels, in theory */
};

/* Description, keyed by pid: its resident data at one moment, without code and clean files. */
struct process_memory_record {
	uint64_t pid;
	struct counts bytes_by_node;
};
