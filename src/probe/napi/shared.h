/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the BPF programs count, as both they and the collector see it. Every count only grows. */
#pragma once

#include <linux/types.h>

#define NAPI_MAX_NICS 256
#define NAPI_TALLY_BATCHES 65
#define NAPI_NO_QUEUE 0xffffffffU
#define NAPI_RECEIVE_SOFTIRQ 3
/* Nothing but a host or firmware that took the CPU away makes a poll this long. */
#define NAPI_LONGEST_POLL_NS 10000000

struct napi_device {
	__u32 ifindex;
	__u32 namespace_inode;
};

struct napi_watched {
	__u32 count;
	struct {
		struct napi_device device;
		__u16 number; /* its index: as a constant, it would multiply the verifier's paths */
	} nics[NAPI_MAX_NICS];
};

enum napi_caller {
	NAPI_BY_SOFTIRQ,
	NAPI_BY_THREAD,
	NAPI_BY_PROGRAM
};

struct napi_place {
	__u64 napi; /* its address, which never leaves the collector */
	__u16 nic;
	__u16 caller;
	__u32 cpu;
};

struct napi_batch {
	__u64 polls;
	__u64 timed_polls;
	__u64 timed_ns;
};

struct napi_tally {
	__u32 queue;
	__u32 budget;
	__u64 packets;
	__u64 full_polls;
	struct napi_batch batches[NAPI_TALLY_BATCHES];
};

enum xdp_fault {
	XDP_FAULT_EXCEPTION,
	XDP_FAULT_REDIRECT,
	XDP_FAULT_DEVMAP,
	XDP_FAULT_CPUMAP
};

struct xdp_failure {
	__u16 nic;
	__u16 fault;
	__u32 code; /* an action or an errno */
};

#define NAPI_UNTIMED 1 /* as a mark: in a receive softirq that is not timed */

struct napi_cpu_state {
	__u64 mark_ns;	    /* when the present poll began; 0 outside the receive softirq */
	__u64 cpumap_drops; /* in the present poll */
	__u64 softirqs;
	__u64 uncounted_polls;
	__u64 runs; /* of these programs */
	__u64 timed_runs;
	__u64 timed_run_ns;
};

/* Ends a poll, and returns how long it took or 0. The softirq's next one begins at once. */
static inline __u64 napi_lap(struct napi_cpu_state *state, __u64 now_ns)
{
	if (state->mark_ns <= NAPI_UNTIMED)
		return 0;

	__u64 ns = now_ns - state->mark_ns;

	state->mark_ns = now_ns;
	return ns;
}

static inline void napi_tally_add(struct napi_tally *tally, __u64 packets, __u32 budget, __u64 ns)
{
	struct napi_batch *batch =
		&tally->batches[packets < NAPI_TALLY_BATCHES ? packets : NAPI_TALLY_BATCHES - 1];

	tally->budget = budget;
	tally->packets += packets;
	tally->full_polls += packets >= budget;
	batch->polls++;
	if (ns && ns < NAPI_LONGEST_POLL_NS) {
		batch->timed_polls++;
		batch->timed_ns += ns;
	}
}
