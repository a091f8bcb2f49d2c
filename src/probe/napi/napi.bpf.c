/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Counts NAPI polls and XDP's failures inside the kernel.
 *
 * The kernel has a tracepoint after each poll, but none before it. The receive softirq runs its
 * polls back to back, though, so a poll began when the one before it ended, whichever device that
 * was for, or else when the softirq did. Polls from a NAPI thread or from a program's own busy
 * polling have no such mark, and are counted without being timed. Reading the clock is the
 * dearest step, so only some softirqs are timed.
 *
 * Nothing here runs for a packet that XDP handles without fault: the tracepoints of successful
 * redirects and transmissions would cost more than all the rest.
 */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "kernel_types.h"
#include "shared.h"

#define MAX_FAILURES 256
#define MAX_NAPIS_OF_DEVICE 256
#define SOFTIRQS_PER_TIMED 13 /* a prime, to keep out of step with bursts */
#define TIMED_RUN_MASK 7

char terms[] SEC("license") = "Dual BSD/GPL";

#define MAP(name, kind, key_type, value_type, entries)  \
	struct {                                        \
		__uint(type, kind);                     \
		__uint(key_size, sizeof(key_type));     \
		__uint(value_size, sizeof(value_type)); \
		__uint(max_entries, entries);           \
	} name SEC(".maps") /* NOLINT(bugprone-macro-parentheses): a new name */

MAP(nics, BPF_MAP_TYPE_ARRAY, __u32, struct napi_watched, 1);
MAP(states, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct napi_cpu_state, 1);
MAP(failures, BPF_MAP_TYPE_PERCPU_HASH, struct xdp_failure, __u64, MAX_FAILURES);
/* The key holds the CPU, so each tally has one writer. The loader sets the size. */
MAP(tallies, BPF_MAP_TYPE_HASH, struct napi_place, struct napi_tally, 1);
/* An empty tally is too large for the stack. */
MAP(blank, BPF_MAP_TYPE_ARRAY, __u32, struct napi_tally, 1);

static __always_inline void *only_value(void *map)
{
	__u32 first = 0;

	return bpf_map_lookup_elem(map, &first);
}

/* Every poll on the machine comes here, and a search of a few NICs costs less than a hash. */
static __always_inline int nic_of(const struct net_device *device)
{
	const struct napi_watched *watched = only_value(&nics);

	if (!device || !watched)
		return -1;

	__u32 ifindex = device->ifindex;
	__u32 namespace_inode = device->nd_net.net->ns.inum;

	for (__u32 i = 0; i < NAPI_MAX_NICS && i < watched->count; i++)
		if (watched->nics[i].device.ifindex == ifindex &&
		    watched->nics[i].device.namespace_inode == namespace_inode)
			return watched->nics[i].number;
	return -1;
}

static __always_inline void add_failures(struct xdp_failure failure, __u64 packets)
{
	__u64 *count = bpf_map_lookup_elem(&failures, &failure);

	if (count)
		*count += packets;
	else
		bpf_map_update_elem(&failures, &failure, &packets, BPF_ANY);
}

static __always_inline int count_failures(const struct net_device *device, enum xdp_fault fault,
					  __u32 code, __u64 packets)
{
	struct napi_cpu_state *state = only_value(&states);
	int nic = nic_of(device);

	if (state)
		state->runs++;
	if (nic >= 0)
		add_failures((struct xdp_failure){ nic, fault, code }, packets);
	return 0;
}

/*
 * Few drivers tell the kernel which queue a NAPI serves, but they add them in order, and the list
 * has the newest first. Those with another poll function are for transmitting or housekeeping.
 */
static __always_inline __u32 queue_of(const struct napi_struct *napi)
{
	const char *device = (const char *)BPF_CORE_READ(napi, dev);
	const char *end = device + bpf_core_field_offset(struct net_device, napi_list);
	const struct list_head *link = BPF_CORE_READ(napi, dev_list.next);
	const void *poll = BPF_CORE_READ(napi, poll);
	__u32 queue = 0;

	for (int i = 0; i < MAX_NAPIS_OF_DEVICE; i++) {
		const struct napi_struct *older =
			(const void *)((const char *)link -
				       bpf_core_field_offset(struct napi_struct, dev_list));

		if ((const char *)link == end)
			return queue;

		/* Without a branch, which would multiply the paths that the verifier walks. */
		__u64 other = (__u64)BPF_CORE_READ(older, poll) ^ (__u64)poll;
		__u64 negated = -other;

		barrier_var(negated);
		queue += 1 - ((other | negated) >> 63);
		link = BPF_CORE_READ(link, next);
	}
	return NAPI_NO_QUEUE;
}

static __always_inline struct napi_tally *tally_of(const struct napi_struct *napi,
						   const struct napi_place *place)
{
	struct napi_tally *tally = bpf_map_lookup_elem(&tallies, place);
	if (tally)
		return tally;

	const struct napi_tally *empty = only_value(&blank);
	if (!empty || bpf_map_update_elem(&tallies, place, empty, BPF_NOEXIST) < 0)
		return NULL;
	tally = bpf_map_lookup_elem(&tallies, place);
	if (tally)
		tally->queue = queue_of(napi);
	return tally;
}

static __always_inline enum napi_caller caller_of(const struct napi_cpu_state *state)
{
	if (state->mark_ns)
		return NAPI_BY_SOFTIRQ;

	const struct task_struct *task = (const void *)bpf_get_current_task();

	return BPF_CORE_READ(task, flags) & PF_KTHREAD ? NAPI_BY_THREAD : NAPI_BY_PROGRAM;
}

SEC("tp_btf/softirq_entry")
int softirq_begins(const __u64 *arguments)
{
	if ((__u32)arguments[0] != NAPI_RECEIVE_SOFTIRQ)
		return 0;

	struct napi_cpu_state *state = only_value(&states);
	if (state) {
		state->runs += 2; /* with the one that will end it */
		state->mark_ns =
			state->softirqs++ % SOFTIRQS_PER_TIMED ? NAPI_UNTIMED : bpf_ktime_get_ns();
	}
	return 0;
}

SEC("tp_btf/softirq_exit")
int softirq_ends(void)
{
	struct napi_cpu_state *state = only_value(&states);

	if (state)
		state->mark_ns = 0;
	return 0;
}

SEC("tp_btf/napi_poll")
int poll_ends(const __u64 *arguments)
{
	const struct napi_struct *napi = (const void *)arguments[0];
	int packets = (int)arguments[1];
	int budget = (int)arguments[2];
	struct napi_cpu_state *state = only_value(&states);

	if (!state || budget <= 0 || packets < 0) /* netconsole polls with no budget */
		return 0;

	__u64 now_ns = state->mark_ns == NAPI_UNTIMED ? 0 : bpf_ktime_get_ns();
	__u64 ns = napi_lap(state, now_ns);
	__u64 cpumap_drops = state->cpumap_drops;
	int nic = nic_of(napi->dev);

	state->runs++;
	state->cpumap_drops = 0;
	if (nic < 0)
		return 0;
	if (cpumap_drops)
		add_failures((struct xdp_failure){ nic, XDP_FAULT_CPUMAP, 0 }, cpumap_drops);

	struct napi_place place = { (__u64)napi, nic, caller_of(state),
				    bpf_get_smp_processor_id() };
	struct napi_tally *tally = tally_of(napi, &place);
	if (!tally) {
		state->uncounted_polls++;
		return 0;
	}
	napi_tally_add(tally, packets, budget, ns);
	/* By the clock's bits, since a count of runs would fall in step with the traffic. */
	if (now_ns && !(now_ns >> 4 & TIMED_RUN_MASK) && tally->packets > (__u64)packets) {
		state->timed_runs++;
		state->timed_run_ns += bpf_ktime_get_ns() - now_ns;
	}
	return 0;
}

SEC("tp_btf/xdp_exception")
int action_fails(const __u64 *arguments)
{
	return count_failures((const void *)arguments[0], XDP_FAULT_EXCEPTION, arguments[2], 1);
}

SEC("tp_btf/xdp_redirect_err")
int redirect_fails(const __u64 *arguments)
{
	return count_failures((const void *)arguments[0], XDP_FAULT_REDIRECT, -arguments[3], 1);
}

/* Until Linux 5.6, redirects through a map had a tracepoint of their own. */
SEC("tp_btf/xdp_redirect_map_err")
int map_redirect_fails(const __u64 *arguments)
{
	return count_failures((const void *)arguments[0], XDP_FAULT_REDIRECT, -arguments[3], 1);
}

SEC("tp_btf/xdp_devmap_xmit")
int devmap_sends(const __u64 *arguments)
{
	int drops = (int)arguments[3];

	if (drops <= 0)
		return 0;
	return count_failures((const void *)arguments[0], XDP_FAULT_DEVMAP, -arguments[4], drops);
}

/* It names no device, so the drops wait for the end of the poll that they belong to. */
SEC("tp_btf/xdp_cpumap_enqueue")
int cpumap_enqueues(const __u64 *arguments)
{
	struct napi_cpu_state *state = only_value(&states);

	if (state)
		state->cpumap_drops += (__u32)arguments[2];
	return 0;
}
