#include "recording/schema.h"

#include "base/array.h"

/* clang-format off */
/* The member's C type chooses its encoding, so the two cannot disagree. */
#define F(member) {								\
	_Generic(((struct record *)0)->member,					\
		uint64_t: FIELD_NUMBER,						\
		double: FIELD_REAL,						\
		const char *: FIELD_STRING,					\
		struct counts: FIELD_COUNTS,					\
		const struct stack *: FIELD_STACK),				\
	offsetof(struct record, member) }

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
		F(scheduling.tid), F(scheduling.cpu), F(scheduling.running_ns),
		F(scheduling.runnable_ns), F(scheduling.voluntary_switches),
		F(scheduling.involuntary_switches), F(scheduling.migrations),
		F(scheduling.allowed_cpus), F(scheduling.flags)),
	[RECORD_SAMPLING] = DESCRIPTION(0,
		F(sampling.event), F(sampling.hz), F(sampling.stack_copy_bytes),
		F(sampling.sample_cost_ns), F(sampling.includes_kernel)),
	[RECORD_SAMPLE] = EVENT(
		F(sample.tid), F(sample.cpu), F(sample.period), F(sample.flags), F(sample.stack)),
	[RECORD_LOST] = EVENT(
		F(lost.in_kernel), F(lost.in_queue)),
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
		F(throttling.cgroup), F(throttling.cgroup_version), F(throttling.quota_us),
		F(throttling.period_us), F(throttling.periods), F(throttling.throttled_periods),
		F(throttling.throttled_ns), F(throttling.pids)),
	[RECORD_DPDK_PORT] = DESCRIPTION(2,
		F(dpdk_port.pid), F(dpdk_port.port), F(dpdk_port.name), F(dpdk_port.driver)),
	[RECORD_DPDK_RX] = EVENT(
		F(dpdk_rx.pid), F(dpdk_rx.port), F(dpdk_rx.queue), F(dpdk_rx.tid),
		F(dpdk_rx.packets), F(dpdk_rx.burst_limit), F(dpdk_rx.batches),
		F(dpdk_rx.timed_polls), F(dpdk_rx.timed_ns), F(dpdk_rx.stalls), F(dpdk_rx.stall_ns),
		F(dpdk_rx.stall_max_ns), F(dpdk_rx.stall_threshold_ns), F(dpdk_rx.stall_watched_ns)),
	[RECORD_DPDK_TX] = EVENT(
		F(dpdk_tx.pid), F(dpdk_tx.port), F(dpdk_tx.queue), F(dpdk_tx.tid), F(dpdk_tx.calls),
		F(dpdk_tx.offered_packets), F(dpdk_tx.accepted_packets),
		F(dpdk_tx.unanswered_packets), F(dpdk_tx.retried_packets),
		F(dpdk_tx.abandoned_packets)),
	[RECORD_DPDK_PORT_STATS] = EVENT(
		F(dpdk_port_stats.pid), F(dpdk_port_stats.port), F(dpdk_port_stats.rx_packets),
		F(dpdk_port_stats.rx_bytes), F(dpdk_port_stats.tx_packets),
		F(dpdk_port_stats.tx_bytes), F(dpdk_port_stats.rx_missed),
		F(dpdk_port_stats.rx_errors), F(dpdk_port_stats.tx_errors),
		F(dpdk_port_stats.mbuf_failures)),
	[RECORD_PROGRAM_TIME] = EVENT(
		F(program_time.running_ns)),
	[RECORD_TIMED_FUNCTION] = DESCRIPTION(1,
		F(timed_function.id), F(timed_function.pid), F(timed_function.name),
		F(timed_function.module), F(timed_function.method), F(timed_function.ticks_per_s),
		F(timed_function.cost_ps), F(timed_function.floor_ps),
		F(timed_function.stack_argument_bytes), F(timed_function.counters),
		F(timed_function.note)),
	[RECORD_CALLS] = EVENT(
		F(calls.function), F(calls.tid), F(calls.durations), F(calls.total_ticks),
		F(calls.max_ticks), F(calls.threshold_ns), F(calls.outliers_dropped),
		F(calls.calls_by_gap), F(calls.slow_by_gap), F(calls.usual_ticks_by_gap),
		F(calls.counted_calls), F(calls.counters)),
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
		F(counter_values.group), F(counter_values.place_kind), F(counter_values.place),
		F(counter_values.cpu_plus_one), F(counter_values.enabled_ns),
		F(counter_values.running_ns), F(counter_values.values)),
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
		F(code.files), F(code.inlined)),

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
		F(io_counts.meter), F(io_counts.known), F(io_counts.enabled_ns),
		F(io_counts.running_ns), F(io_counts.values)),
	[RECORD_IO_DEVICE] = DESCRIPTION(1,
		F(io_device.address), F(io_device.reach), F(io_device.meter),
		F(io_device.iommu_meter), F(io_device.socket_plus_one), F(io_device.part_plus_one),
		F(io_device.name), F(io_device.gen), F(io_device.width)),

	/* DPDK's rings and mempools. */
	[RECORD_RING] = DESCRIPTION(2,
		F(ring.pid), F(ring.name), F(ring.capacity), F(ring.kind)),
	[RECORD_RING_COUNTS] = EVENT(
		F(ring_counts.pid), F(ring_counts.name), F(ring_counts.enqueued),
		F(ring_counts.dequeued), F(ring_counts.used_plus_one)),
	[RECORD_RING_THREAD] = DESCRIPTION(4,
		F(ring_thread.pid), F(ring_thread.name), F(ring_thread.end), F(ring_thread.tid)),
	[RECORD_MEMPOOL] = DESCRIPTION(2,
		F(mempool.pid), F(mempool.name), F(mempool.size), F(mempool.cache_size),
		F(mempool.object_bytes), F(mempool.page_bytes), F(mempool.flags)),
	[RECORD_MEMPOOL_COUNTS] = EVENT(
		F(mempool_counts.pid), F(mempool_counts.name), F(mempool_counts.shared),
		F(mempool_counts.cached_plus_one)),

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
		F(nic_counts.nic), F(nic_counts.pid), F(nic_counts.layout), F(nic_counts.flags),
		F(nic_counts.values)),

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
		F(cpu_time.cpu), F(cpu_time.flags), F(cpu_time.idle_ns), F(cpu_time.softirq_ns),
		F(cpu_time.user_ns), F(cpu_time.system_ns), F(cpu_time.irq_ns),
		F(cpu_time.squeezes), F(cpu_time.receive_runs), F(cpu_time.watch_ns)),
	[RECORD_NAPI_POLLS] = EVENT(
		F(napi_polls.nic), F(napi_polls.queue), F(napi_polls.cpu), F(napi_polls.context),
		F(napi_polls.packets), F(napi_polls.budget), F(napi_polls.full_polls),
		F(napi_polls.batches), F(napi_polls.timed_polls), F(napi_polls.timed_ns)),
	[RECORD_XDP_PROGRAM] = DESCRIPTION(2,
		F(xdp_program.nic), F(xdp_program.id), F(xdp_program.name), F(xdp_program.mode)),
	[RECORD_XDP_COUNT] = EVENT(
		F(xdp_count.nic), F(xdp_count.queue), F(xdp_count.cpu), F(xdp_count.kind),
		F(xdp_count.code), F(xdp_count.count), F(xdp_count.run_ns)),
	[RECORD_XSK] = DESCRIPTION(1,
		F(xsk.inode), F(xsk.nic), F(xsk.queue), F(xsk.zero_copy), F(xsk.pid), F(xsk.owner),
		F(xsk.rx_ring), F(xsk.tx_ring), F(xsk.fill_ring), F(xsk.completion_ring)),
	[RECORD_XSK_COUNTS] = EVENT(
		F(xsk_counts.inode), F(xsk_counts.dropped), F(xsk_counts.rx_ring_full),
		F(xsk_counts.fill_ring_empty), F(xsk_counts.invalid_descriptors)),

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
