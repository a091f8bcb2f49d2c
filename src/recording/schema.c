#include "recording/schema.h"

#include "base/array.h"

/* clang-format off */
/* The member's C type chooses its encoding, so the two cannot disagree. */
#define FIELD(member, merge) {								\
	_Generic(((struct record *)0)->member,					\
		uint64_t: FIELD_NUMBER,						\
		double: FIELD_REAL,						\
		const char *: FIELD_STRING,					\
		struct counts: FIELD_COUNTS,					\
		const struct stack *: FIELD_STACK),				\
	merge, offsetof(struct record, member) }

#define F(member) FIELD(member, MERGE_NEVER)
#define KEY(member) FIELD(member, MERGE_KEY)
#define SUM(member) FIELD(member, MERGE_SUM)
#define MOST(member) FIELD(member, MERGE_MOST)
#define LEAST(member) FIELD(member, MERGE_LEAST)
#define FIRST(member) FIELD(member, MERGE_FIRST)
#define LAST(member) FIELD(member, MERGE_LAST)

#define FIELDS(...) (const struct field[]){ __VA_ARGS__ }, LENGTH(((struct field[]){ __VA_ARGS__ }))
#define DESCRIPTION(key_fields, ...) { true, key_fields, FIELDS(__VA_ARGS__) }
#define EVENT(...) { false, 0, FIELDS(__VA_ARGS__) }

static const struct schema schemas[RECORD_TYPE_COUNT] = {
	[RECORD_MACHINE] = DESCRIPTION(0,
		F(machine.hostname), F(machine.kernel), F(machine.architecture),
		F(machine.cpu_model), F(machine.online_cpus), F(machine.virtual_machine)),
	[RECORD_RUN] = DESCRIPTION(0,
		F(run.command), F(run.version), F(run.target_kind), F(run.pid),
		F(run.unix_time_ns), F(run.tick_ns)),
	[RECORD_HOST] = DESCRIPTION(0,
		F(host_place.name), F(host_place.late_ns), F(host_place.clock_error_ns)),
	[RECORD_END] = DESCRIPTION(0,
		F(end.reason), F(end.collector_cpu_ns), F(end.exit_status)),
	[RECORD_EXCERPT] = DESCRIPTION(0,
		F(excerpt.trigger), F(excerpt.detail), F(excerpt.trigger_ns)),
	[RECORD_UNAVAILABLE] = DESCRIPTION(2,
		F(unavailable.what), F(unavailable.pid), F(unavailable.why), F(unavailable.remedy)),
	[RECORD_THREAD] = DESCRIPTION(1,
		F(thread.tid), F(thread.pid), F(thread.name)),
	[RECORD_SCHEDULING] = EVENT(
		KEY(scheduling.tid), LAST(scheduling.cpu), SUM(scheduling.running_ns),
		SUM(scheduling.runnable_ns), SUM(scheduling.voluntary_switches),
		SUM(scheduling.involuntary_switches), SUM(scheduling.migrations),
		LAST(scheduling.allowed_cpus), LAST(scheduling.flags)),
	[RECORD_SAMPLING] = DESCRIPTION(0,
		F(sampling.event), F(sampling.hz), F(sampling.stack_copy_bytes),
		F(sampling.sample_cost_ns), F(sampling.includes_kernel)),
	[RECORD_SAMPLE] = EVENT(
		F(sample.tid), F(sample.cpu), F(sample.period), F(sample.flags), F(sample.stack)),
	[RECORD_LOST] = EVENT(
		SUM(lost.in_kernel), SUM(lost.in_queue)),
	[RECORD_WAIT] = EVENT(
		F(wait.tid), F(wait.flags), F(wait.stack)),
	[RECORD_PROBE] = DESCRIPTION(2,
		F(probe.what), F(probe.pid), F(probe.stopped_tid), F(probe.stopped_ns),
		F(probe.cost_ps)),
	[RECORD_DPDK_PROGRAM] = DESCRIPTION(1,
		F(dpdk_program.pid), F(dpdk_program.version), F(dpdk_program.layout),
		F(dpdk_program.role), F(dpdk_program.primary_pid), F(dpdk_program.file_prefix)),
	[RECORD_PROCESS] = DESCRIPTION(1,
		F(process.pid), F(process.command), F(process.brought_by), F(process.container)),
	[RECORD_THROTTLING] = EVENT(
		KEY(throttling.cgroup), LAST(throttling.cgroup_version), LAST(throttling.quota_us),
		LAST(throttling.period_us), SUM(throttling.periods),
		SUM(throttling.throttled_periods), SUM(throttling.throttled_ns),
		KEY(throttling.pids)),
	[RECORD_DPDK_PORT] = DESCRIPTION(2,
		F(dpdk_port.pid), F(dpdk_port.port), F(dpdk_port.name), F(dpdk_port.driver)),
	[RECORD_DPDK_RX] = EVENT(
		KEY(dpdk_rx.pid), KEY(dpdk_rx.port), KEY(dpdk_rx.queue), KEY(dpdk_rx.tid),
		SUM(dpdk_rx.packets), KEY(dpdk_rx.burst_limit), SUM(dpdk_rx.batches),
		SUM(dpdk_rx.timed_polls), SUM(dpdk_rx.timed_ns), SUM(dpdk_rx.stalls),
		SUM(dpdk_rx.stall_ns), MOST(dpdk_rx.stall_max_ns),
		LAST(dpdk_rx.stall_threshold_ns), SUM(dpdk_rx.stall_watched_ns)),
	[RECORD_DPDK_TX] = EVENT(
		KEY(dpdk_tx.pid), KEY(dpdk_tx.port), KEY(dpdk_tx.queue), KEY(dpdk_tx.tid),
		SUM(dpdk_tx.calls), SUM(dpdk_tx.offered_packets), SUM(dpdk_tx.accepted_packets),
		SUM(dpdk_tx.unanswered_packets), SUM(dpdk_tx.retried_packets),
		SUM(dpdk_tx.abandoned_packets)),
	[RECORD_DPDK_PORT_STATS] = EVENT(
		KEY(dpdk_port_stats.pid), KEY(dpdk_port_stats.port),
		SUM(dpdk_port_stats.rx_packets), SUM(dpdk_port_stats.rx_bytes),
		SUM(dpdk_port_stats.tx_packets), SUM(dpdk_port_stats.tx_bytes),
		SUM(dpdk_port_stats.rx_missed), SUM(dpdk_port_stats.rx_errors),
		SUM(dpdk_port_stats.tx_errors), SUM(dpdk_port_stats.mbuf_failures)),
	[RECORD_PROGRAM_TIME] = EVENT(
		SUM(program_time.running_ns)),
	[RECORD_TIMED_FUNCTION] = DESCRIPTION(1,
		F(timed_function.id), F(timed_function.pid), F(timed_function.name),
		F(timed_function.module), F(timed_function.method), F(timed_function.ticks_per_s),
		F(timed_function.cost_ps), F(timed_function.floor_ps),
		F(timed_function.stack_argument_bytes), F(timed_function.counters),
		F(timed_function.note)),
	[RECORD_CALLS] = EVENT(
		KEY(calls.function), KEY(calls.tid), SUM(calls.durations), SUM(calls.total_ticks),
		MOST(calls.max_ticks), LAST(calls.threshold_ns), SUM(calls.outliers_dropped),
		SUM(calls.calls_by_gap), SUM(calls.slow_by_gap), SUM(calls.usual_ticks_by_gap),
		SUM(calls.counted_calls), SUM(calls.counters)),
	[RECORD_SLOW_CALL] = EVENT(
		F(slow_call.function), F(slow_call.tid), F(slow_call.index), F(slow_call.cpu),
		F(slow_call.gap_ns), F(slow_call.flags), F(slow_call.caller),
		F(slow_call.arguments), F(slow_call.callee), F(slow_call.callee_ns),
		F(slow_call.counters)),
	[RECORD_KERNEL_VIEW] = EVENT(
		F(kernel_view.id), F(kernel_view.tid), F(kernel_view.complete_kinds),
		F(kernel_view.lost_events), F(kernel_view.gap_taken_ns), F(kernel_view.window_ns),
		F(kernel_view.smis), F(kernel_view.speed_permille),
		F(kernel_view.usual_speed_permille)),
	[RECORD_KERNEL_EVENT] = EVENT(
		F(kernel_event.view), F(kernel_event.kind), F(kernel_event.flags),
		F(kernel_event.count), F(kernel_event.own_ns), F(kernel_event.culprit),
		F(kernel_event.detail), F(kernel_event.occurrences), F(kernel_event.usual_ns)),
	[RECORD_SETTING] = DESCRIPTION(1,
		F(setting.name), F(setting.value)),
	[RECORD_GAP] = EVENT(
		F(gap.tid), F(gap.gap_ns), F(gap.cpu_plus_one)),
	[RECORD_BYSTANDER] = EVENT(
		F(bystander.poller_tid), F(bystander.tid), F(bystander.running_ns)),
	[RECORD_CPU] = DESCRIPTION(1,
		F(cpu.cpu), F(cpu.core), F(cpu.socket), F(cpu.node)),
	[RECORD_COUNTER_GROUP] = DESCRIPTION(1,
		F(counter_group.id), F(counter_group.pmu), F(counter_group.events),
		F(counter_group.flags)),
	[RECORD_COUNTER_VALUES] = EVENT(
		KEY(counter_values.group), KEY(counter_values.place_kind),
		KEY(counter_values.place), KEY(counter_values.cpu_plus_one),
		SUM(counter_values.enabled_ns), SUM(counter_values.running_ns),
		SUM(counter_values.values)),
	[RECORD_METRIC] = DESCRIPTION(1,
		F(metric.name), F(metric.formula), F(metric.parent), F(metric.unit),
		F(metric.threshold), F(metric.description), F(metric.level)),
	[RECORD_FIGURE] = EVENT(
		F(figure.name), F(figure.place_kind), F(figure.place), F(figure.value),
		F(figure.coverage_pct)),
	/* Samples of other events. */
	[RECORD_SAMPLED_EVENT] = DESCRIPTION(1,
		F(sampled_event.id), F(sampled_event.name), F(sampled_event.purpose),
		F(sampled_event.leader), F(sampled_event.precise), F(sampled_event.samples_per_s),
		F(sampled_event.sample_cost_ns), F(sampled_event.node)),
	[RECORD_EVENT_SAMPLE] = EVENT(
		F(event_sample.event), F(event_sample.tid), F(event_sample.cpu),
		F(event_sample.period), F(event_sample.flags), F(event_sample.stack),
		F(event_sample.access), F(event_sample.address), F(event_sample.latency_cycles),
		F(event_sample.variable)),
	[RECORD_CODE] = DESCRIPTION(3,
		F(code.module), F(code.build_id), F(code.offset), F(code.address), F(code.function),
		F(code.folder), F(code.instructions), F(code.names), F(code.sizes), F(code.lines),
		F(code.files), F(code.inlined), F(code.user), F(code.group)),

	/* Memory. */
	[RECORD_MEMORY_PEAK] = DESCRIPTION(3,
		F(memory_peak.node), F(memory_peak.traffic), F(memory_peak.threads),
		F(memory_peak.bytes_per_s), F(memory_peak.instructions)),
	[RECORD_MEMORY_LATENCY] = DESCRIPTION(2,
		F(memory_latency.cpu_node), F(memory_latency.memory_node), F(memory_latency.ps)),
	[RECORD_DIMMS] = DESCRIPTION(0,
		F(dimms.dimms), F(dimms.channels), F(dimms.megatransfers_per_s),
		F(dimms.bytes_per_s)),
	[RECORD_PROCESS_MEMORY] = DESCRIPTION(1,
		F(process_memory.pid), F(process_memory.bytes_by_node)),

	/* What can be measured. */
	[RECORD_ABILITY] = DESCRIPTION(1,
		F(ability.what), F(ability.available), F(ability.detail), F(ability.remedy)),
	[RECORD_SELF_TEST] = DESCRIPTION(1,
		F(self_test.name), F(self_test.outcome), F(self_test.unit), F(self_test.lowest),
		F(self_test.highest), F(self_test.measured), F(self_test.why)),

	/* PCI devices. */
	[RECORD_PCI_DEVICE] = DESCRIPTION(1,
		F(pci_device.address), F(pci_device.parent), F(pci_device.physical_function),
		F(pci_device.name), F(pci_device.driver), F(pci_device.interfaces),
		F(pci_device.iommu), F(pci_device.vendor), F(pci_device.device),
		F(pci_device.class), F(pci_device.kind), F(pci_device.flags),
		F(pci_device.node_plus_one), F(pci_device.gen), F(pci_device.width),
		F(pci_device.max_gen), F(pci_device.max_width), F(pci_device.mps),
		F(pci_device.max_mps), F(pci_device.mrrs), F(pci_device.ports_bits_per_s)),
	[RECORD_PCI_IRQ] = DESCRIPTION(1,
		F(pci_irq.irq), F(pci_irq.address), F(pci_irq.cpus)),
	[RECORD_AFFINITY] = DESCRIPTION(1,
		F(affinity.tid), F(affinity.cpus)),

	/* PCIe traffic. */
	[RECORD_IO_METER] = DESCRIPTION(1,
		F(io_meter.name), F(io_meter.kind), F(io_meter.flags), F(io_meter.socket_plus_one),
		F(io_meter.part_plus_one), F(io_meter.address), F(io_meter.iommu_meter)),
	[RECORD_IO_COUNTS] = EVENT(
		KEY(io_counts.meter), KEY(io_counts.known), SUM(io_counts.enabled_ns),
		SUM(io_counts.running_ns), SUM(io_counts.values)),
	[RECORD_IO_DEVICE] = DESCRIPTION(1,
		F(io_device.address), F(io_device.reach), F(io_device.meter),
		F(io_device.iommu_meter), F(io_device.socket_plus_one), F(io_device.part_plus_one),
		F(io_device.name), F(io_device.gen), F(io_device.width)),

	/* DPDK's rings and mempools. */
	[RECORD_RING] = DESCRIPTION(2,
		F(ring.pid), F(ring.name), F(ring.capacity), F(ring.kind)),
	[RECORD_RING_COUNTS] = EVENT(
		KEY(ring_counts.pid), KEY(ring_counts.name), SUM(ring_counts.enqueued),
		SUM(ring_counts.dequeued), LAST(ring_counts.used_plus_one),
		SUM(ring_counts.reads_by_used), SUM(ring_counts.used_sum),
		MOST(ring_counts.used_most)),
	[RECORD_RING_THREAD] = DESCRIPTION(4,
		F(ring_thread.pid), F(ring_thread.name), F(ring_thread.end), F(ring_thread.tid)),
	[RECORD_MEMPOOL] = DESCRIPTION(2,
		F(mempool.pid), F(mempool.name), F(mempool.size), F(mempool.cache_size),
		F(mempool.object_bytes), F(mempool.page_bytes), F(mempool.flags)),
	[RECORD_MEMPOOL_COUNTS] = EVENT(
		KEY(mempool_counts.pid), KEY(mempool_counts.name), LAST(mempool_counts.shared),
		LAST(mempool_counts.cached_plus_one), FIRST(mempool_counts.free_first),
		LEAST(mempool_counts.free_least), MOST(mempool_counts.free_most),
		SUM(mempool_counts.free_sum)),

	/* NICs. */
	[RECORD_NIC] = DESCRIPTION(2,
		F(nic.name), F(nic.pid), F(nic.port), F(nic.driver), F(nic.firmware),
		F(nic.pci_address), F(nic.speed_bits_per_s), F(nic.rx_ring), F(nic.rx_ring_max),
		F(nic.tx_ring), F(nic.tx_ring_max), F(nic.rx_queues), F(nic.rx_queues_max),
		F(nic.tx_queues), F(nic.rx_coalesce_us), F(nic.rx_coalesce_frames), F(nic.options),
		F(nic.cpus), F(nic.flags), F(nic.mtu)),
	[RECORD_NIC_NAMES] = DESCRIPTION(4,
		F(nic_names.nic), F(nic_names.pid), F(nic_names.layout), F(nic_names.first),
		F(nic_names.names)),
	[RECORD_NIC_COUNTS] = EVENT(
		KEY(nic_counts.nic), KEY(nic_counts.pid), KEY(nic_counts.layout),
		KEY(nic_counts.flags), SUM(nic_counts.values)),

	[RECORD_SCALING_POINT] = DESCRIPTION(2,
		F(scaling_point.curve), F(scaling_point.row), F(scaling_point.cores),
		F(scaling_point.unit), F(scaling_point.rate), F(scaling_point.offered),
		F(scaling_point.speed_bits_per_s), F(scaling_point.frame_bytes),
		F(scaling_point.nic_model), F(scaling_point.forwards)),

	/* The set-up. */
	[RECORD_CPU_SETUP] = DESCRIPTION(1,
		F(cpu_setup.cpu), F(cpu_setup.governor), F(cpu_setup.frequency_driver),
		F(cpu_setup.knows_idle_states), F(cpu_setup.idle_state), F(cpu_setup.idle_exit_us),
		F(cpu_setup.busy_ns), F(cpu_setup.watched_ns)),
	[RECORD_CPU_IRQ] = DESCRIPTION(2,
		F(cpu_irq.cpu), F(cpu_irq.irq), F(cpu_irq.name), F(cpu_irq.count),
		F(cpu_irq.watched_ns)),

	/* The kernel's packet path. */
	[RECORD_CPU_TIME] = EVENT(
		KEY(cpu_time.cpu), KEY(cpu_time.flags), SUM(cpu_time.idle_ns),
		SUM(cpu_time.softirq_ns), SUM(cpu_time.user_ns), SUM(cpu_time.system_ns),
		SUM(cpu_time.irq_ns), SUM(cpu_time.squeezes), SUM(cpu_time.receive_runs),
		SUM(cpu_time.watch_ns)),
	[RECORD_NAPI_POLLS] = EVENT(
		KEY(napi_polls.nic), KEY(napi_polls.queue), KEY(napi_polls.cpu),
		KEY(napi_polls.context), SUM(napi_polls.packets), KEY(napi_polls.budget),
		SUM(napi_polls.full_polls), SUM(napi_polls.batches), SUM(napi_polls.timed_polls),
		SUM(napi_polls.timed_ns)),
	[RECORD_XDP_PROGRAM] = DESCRIPTION(2,
		F(xdp_program.nic), F(xdp_program.id), F(xdp_program.name), F(xdp_program.mode)),
	[RECORD_XDP_COUNT] = EVENT(
		KEY(xdp_count.nic), KEY(xdp_count.queue), KEY(xdp_count.cpu), KEY(xdp_count.kind),
		KEY(xdp_count.code), SUM(xdp_count.count), SUM(xdp_count.run_ns)),
	[RECORD_XSK] = DESCRIPTION(1,
		F(xsk.inode), F(xsk.nic), F(xsk.queue), F(xsk.zero_copy), F(xsk.pid), F(xsk.owner),
		F(xsk.rx_ring), F(xsk.tx_ring), F(xsk.fill_ring), F(xsk.completion_ring)),
	[RECORD_XSK_COUNTS] = EVENT(
		KEY(xsk_counts.inode), SUM(xsk_counts.dropped), SUM(xsk_counts.rx_ring_full),
		SUM(xsk_counts.fill_ring_empty), SUM(xsk_counts.invalid_descriptors)),

	/* Experiments. */
	[RECORD_SQUEEZE] = DESCRIPTION(0,
		F(squeeze.pid), F(squeeze.nic), F(squeeze.budget_ns), F(squeeze.most_packets),
		F(squeeze.ring_packets), F(squeeze.flags), F(squeeze.lost_pps)),
	[RECORD_SQUEEZE_LANE] = DESCRIPTION(1,
		F(squeeze_lane.place), F(squeeze_lane.experiment), F(squeeze_lane.baseline_pps),
		F(squeeze_lane.needed_ns)),
	[RECORD_SQUEEZE_TRIAL] = EVENT(
		F(squeeze_trial.place), F(squeeze_trial.span_packets), F(squeeze_trial.spun_ns),
		F(squeeze_trial.plain_packets), F(squeeze_trial.plain_ns),
		F(squeeze_trial.delayed_packets), F(squeeze_trial.delayed_ns)),

};
/* clang-format on */

const struct schema *schema_of(uint64_t type)
{
	return type < LENGTH(schemas) && schemas[type].fields ? &schemas[type] : NULL;
}
