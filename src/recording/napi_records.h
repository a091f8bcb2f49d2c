/* The records of the kernel's receive path: NAPI, XDP and AF_XDP. record.h has their rules. */
#pragma once

#include <stdint.h>

#include "recording/counts.h"

/* For a CPU or a queue: it is not known, or the record is the sum over all of them. */
#define NAPI_ANY UINT32_MAX

enum cpu_time_flag {
	CPU_TIME_HAS_IDLE = 1 << 0,
	CPU_TIME_HAS_SOFTIRQ = 1 << 1,
	CPU_TIME_HAS_TASKS = 1 << 2, /* user_ns and system_ns */
	CPU_TIME_HAS_IRQ = 1 << 3,
	CPU_TIME_HAS_SQUEEZES = 1 << 4,
	CPU_TIME_HAS_RECEIVE_RUNS = 1 << 5,
	CPU_TIME_HAS_WATCH = 1 << 6,
};

/* Where a whole CPU's time went. The flags say which fields were measured. */
struct cpu_time_record {
	uint64_t cpu;
	uint64_t flags;
	uint64_t idle_ns; /* with waiting for I/O */
	uint64_t softirq_ns;
	uint64_t user_ns;
	uint64_t system_ns;
	uint64_t irq_ns;
	uint64_t squeezes;     /* times that the receive softirq gave up with work left */
	uint64_t receive_runs; /* of that softirq */
	uint64_t watch_ns;     /* what watching took from this CPU, as an estimate */
};

enum napi_context {
	NAPI_IN_SOFTIRQ = 0,
	NAPI_IN_THREAD = 1,    /* threaded NAPI */
	NAPI_IN_BUSY_POLL = 2, /* a program's own system call */
	NAPI_CONTEXTS
};

/* One CPU's polls of one queue. One without polls says that the NIC was watched for the span. */
struct napi_polls_record {
	const char *nic; /* empty if unknown */
	uint64_t queue;
	uint64_t cpu;
	uint64_t context;
	uint64_t packets;
	uint64_t budget;	   /* the most packets that one poll was allowed */
	uint64_t full_polls;	   /* that used all of theirs */
	struct counts batches;	   /* every poll, by its packets; over 64 count as 64 */
	struct counts timed_polls; /* the polls that were timed, by the same index */
	struct counts timed_ns;	   /* and the time that they took */
};

enum xdp_mode {
	XDP_MODE_UNKNOWN = 0,
	XDP_MODE_NATIVE = 1,
	XDP_MODE_GENERIC = 2,
	XDP_MODE_OFFLOADED = 3,
};

/* Description, keyed by nic and id. */
struct xdp_program_record {
	const char *nic;
	uint64_t id; /* 0 if unknown */
	const char *name;
	uint64_t mode;
};

enum xdp_count_kind {
	XDP_COUNT_ACTION = 1,	      /* packets given the action in code, as enum xdp_action */
	XDP_COUNT_EXCEPTION = 2,      /* packets whose action, in code, could not be carried out */
	XDP_COUNT_REDIRECT_ERROR = 3, /* code is a positive errno */
	XDP_COUNT_DEVMAP_DROP = 4, /* redirected, and refused by the device; code likewise or 0 */
	XDP_COUNT_CPUMAP_DROP = 5, /* redirected, and the other CPU's queue was full */
	XDP_COUNT_RUN = 6,	   /* runs of the program whose id is in code */
};

#define XDP_ACTION_UNKNOWN UINT32_MAX

struct xdp_count_record {
	const char *nic;
	uint64_t queue;
	uint64_t cpu;
	uint64_t kind;
	uint64_t code;
	uint64_t count;
	uint64_t run_ns; /* for XDP_COUNT_RUN */
};

/* Description, keyed by inode: an AF_XDP socket. Rings are in entries. */
struct xsk_record {
	uint64_t inode;
	const char *nic;
	uint64_t queue;
	uint64_t zero_copy;
	uint64_t pid; /* 0 if the owner was not found */
	const char *owner;
	uint64_t rx_ring;
	uint64_t tx_ring;
	uint64_t fill_ring;
	uint64_t completion_ring;
};

struct xsk_counts_record {
	uint64_t inode;
	uint64_t dropped; /* for want of a buffer, or too long for one */
	uint64_t rx_ring_full;
	uint64_t fill_ring_empty; /* attempts to take a buffer, which need not be lost packets */
	uint64_t invalid_descriptors;
};
