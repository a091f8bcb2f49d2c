/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#include <linux/bpf.h>
#include <linux/if_ether.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "traffic.h"

#define NO_SUCH_IFINDEX 9999
#define SLOW_ROUNDS 4000

char terms[] SEC("license") = "Dual BSD/GPL";

#define TARGETS(name, kind)             \
	struct {                        \
		__uint(type, kind);     \
		__uint(key_size, 4);    \
		__uint(value_size, 4);  \
		__uint(max_entries, 1); \
	} name SEC(".maps") /* NOLINT(bugprone-macro-parentheses): a new name */

TARGETS(sockets, BPF_MAP_TYPE_XSKMAP);
TARGETS(cpus, BPF_MAP_TYPE_CPUMAP);

static __always_inline int drop_slowly(__u64 seed)
{
	for (int round = 0; round < SLOW_ROUNDS; round++) {
		seed *= seed;
		barrier_var(seed);
	}
	return XDP_DROP;
}

/* The name is longer than the 15 characters that the kernel keeps. */
SEC("xdp")
int planted_xdp_program(struct xdp_md *packet)
{
	const struct ethhdr *header = (const void *)(long)packet->data;
	const __u8 *fate = (const void *)(header + 1);

	if (fate + 1 > (const __u8 *)(long)packet->data_end ||
	    header->h_proto != bpf_htons(TRAFFIC_ETHER_TYPE))
		return XDP_DROP;
	switch (*fate) {
	case FATE_PASS:
		return XDP_PASS;
	case FATE_BOUNCE:
		return XDP_TX;
	case FATE_DROP_SLOWLY:
		return drop_slowly(header->h_dest[0]);
	case FATE_ABORT:
		return XDP_ABORTED;
	case FATE_TO_NOWHERE:
		return (int)bpf_redirect(NO_SUCH_IFINDEX, 0);
	case FATE_TO_DEVICE:
		return (int)bpf_redirect(packet->ingress_ifindex, 0);
	case FATE_TO_CPU:
		return (int)bpf_redirect_map(&cpus, 0, XDP_DROP);
	case FATE_TO_SOCKET:
		return (int)bpf_redirect_map(&sockets, 0, XDP_DROP);
	default:
		return XDP_DROP;
	}
}
