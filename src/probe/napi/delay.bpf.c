/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Runs the trials of `whystall squeeze` after one device's NAPI polls. trial.h has the rules. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "delay_shared.h"
#include "kernel_types.h"

/* The verifier wants a bound. This one is some 50 us, and what was really spun is what counts. */
#define MOST_CLOCK_READINGS 2048

char terms[] SEC("license") = "Dual BSD/GPL";

const volatile struct napi_device chosen;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct napi_delay_cpu));
	__uint(max_entries, 1); /* the loader sets it */
} cpus SEC(".maps");

static __always_inline void spin(struct trial *trial, __u64 from_ns, __u64 end_ns)
{
	__u64 now_ns = from_ns;

	for (int i = 0; i < MOST_CLOCK_READINGS && now_ns < end_ns; i++)
		now_ns = bpf_ktime_get_ns();
	trial->spun_ticks += now_ns - from_ns;
}

SEC("tp_btf/napi_poll")
int delay_poll(const __u64 *arguments)
{
	const struct net_device *device = ((const struct napi_struct *)arguments[0])->dev;
	int packets = (int)arguments[1];
	int full = packets >= (int)arguments[2];
	__u32 number = bpf_get_smp_processor_id();
	struct napi_delay_cpu *cpu = bpf_map_lookup_elem(&cpus, &number);

	if (!cpu || !device || packets < 0 || (__u32)device->ifindex != chosen.ifindex ||
	    device->nd_net.net->ns.inum != chosen.namespace_inode)
		return 0;
	cpu->packets += packets;
	cpu->polls++;
	cpu->full_polls += full;
	if (cpu->trial.phase == TRIAL_OVER)
		return 0;

	__u64 now_ns = bpf_ktime_get_ns();

	if (now_ns >= cpu->trial.deadline) {
		trial_end(&cpu->trial);
		return 0;
	}
	if (trial_awaits_room(&cpu->trial, !full) || !packets)
		return 0;

	__u64 end_ns = trial_delay_poll(&cpu->trial, now_ns, packets);

	if (end_ns)
		spin(&cpu->trial, now_ns, end_ns);
	return 0;
}
