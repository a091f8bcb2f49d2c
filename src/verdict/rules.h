/* The rules, and what they build their findings with. verdict.c puts them in order. */
#pragma once

#include "verdict/thresholds.h"
#include "verdict/verdict.h"

typedef void rule(struct verdict *verdict, const struct report *report);

/* packets.c */
rule rule_mbuf_failures, rule_packet_drops;
/* stages.c */
rule rule_stage_behind, rule_ring_not_drained, rule_ring_full_at_times;
/* A sentence on why the pollers' room is not the program's, or NULL if it has no pipeline. */
const char *say_later_stages(struct verdict *verdict, const struct report *report);
/* buffers.c */
rule rule_pool_exhausted, rule_pool_leak;
/* transmit.c */
rule rule_tx_refused;
/* Whether it is retrying that keeps the thread busy, and not its work. */
bool waits_to_send(const struct report *report, const struct poller *poller);
/* Whether that is the verdict, and so the reason for the process's Rx drops. */
bool tx_holds_back(const struct verdict *verdict, const struct report *report, uint64_t pid);
/* gaps.c */
rule rule_gap_drops;
bool gaps_explain_drops(const struct report *report, uint64_t pid, uint64_t port);
/* bursts.c */
bool bursts_explain_drops(const struct report *report, uint64_t pid, uint64_t port);
/* If they do, completes the finding on the port's drops. */
bool blame_bursts_for_drops(struct verdict *verdict, struct finding *finding,
			    const struct report *report, const struct port *port);
/* xdp.c */
rule rule_fill_ring_empty, rule_rx_ring_full, rule_xdp_failures, rule_loss_without_limit;
/* xdp_setup.c */
rule rule_xdp_setup;
bool runs_xdp(const struct report *report);
/* path/causes.c, loss.c and room.c */
rule rule_nic_quota, rule_nic_tx_full, rule_nic_allocation, rule_nic_errors, rule_nic_loss,
	rule_link_full, rule_receiver_saturated, rule_nic_keeping_up, rule_rare_loss;
/* pollers.c */
rule rule_poller_preempted, rule_poller_saturated, rule_poller_stalls,
	rule_poller_overloaded_at_times;
/* headroom.c */
rule rule_unobserved_thread, rule_poller_busy, rule_poller_idle, rule_keeping_up;
/* quota.c */
rule rule_cpu_quota;
/* Whether a CPU quota accounts for most of the thread's wait for a CPU. */
bool quota_holds_back(const struct report *report, const struct thread *thread);
/* load.c */
rule rule_little_headroom, rule_move_queue;
/* calls.c */
rule rule_slow_calls;
/* balance.c */
rule rule_queue_imbalance, rule_nic_imbalance;
/* pci/audit.c */
rule rule_pci_audit;
/* setup/setup.c */
rule rule_setup;
/* io.c */
rule rule_io_traffic;
/* program.c */
rule rule_program, rule_system;
/* sampled.c */
rule rule_sampled_program;
/* topdown.c */
rule rule_counted_program, rule_topdown, rule_spin_flatters, rule_low_coverage;
/* memory.c */
rule rule_memory_stalls;
bool may_wait_for_dram(const struct report *report);
/* cross_socket.c */
rule rule_cross_socket;
/* frequency.c */
rule rule_frequency_drop;
/* scaling.c */
rule rule_scaling;
/* sharing.c */
rule rule_contended_line;
/* squeeze.c */
rule rule_squeeze;
/* quality.c */
rule rule_program_failed, rule_partial_profile, rule_lost_samples, rule_truncated_stacks;

/* Copies the draft. Fill in its summary and advice with say(). */
struct finding *finding_add(struct verdict *verdict, struct finding draft);

/* Leaves out a value that was not measured. */
void finding_evidence(struct finding *finding, const char *name, double value, const char *unit);

void finding_rule_out(struct finding *finding, const char *what);

/* The finding that has settled the question, or NULL. A later rule may refine it. */
struct finding *verdict_so_far(const struct verdict *verdict);

/* Whether an earlier rule has settled the question. */
bool verdict_is_decided(const struct verdict *verdict);
bool verdict_is(const struct verdict *verdict, enum limit limit);

#define say(verdict, ...) arena_printf(&(verdict)->memory, __VA_ARGS__)

/* The poller that scores highest, and how many reach the threshold. NULL if none does. */
struct worst_poller {
	const struct poller *poller;
	double score;
	size_t count;
};

struct worst_poller worst_poller(const struct report *report,
				 double (*score)(const struct poller *), double threshold);

/* The share of its time in which one of its queues always had packets waiting. */
double poller_backlog_pct(const struct poller *poller);

/* phrases.c */

/* "worker (123)" */
const char *say_thread(struct verdict *verdict, const struct thread *thread);
/* A sentence that extends a finding to count threads in all; empty for one. */
const char *say_others(struct verdict *verdict, size_t count);
/* "parse (60%), lookup (30%) and copy (10%)", or NULL without samples. */
const char *say_hottest(struct verdict *verdict, const struct thread *thread);
/* A function's name, short enough for a sentence. */
const char *say_name(struct verdict *verdict, const char *name);
/* The same, and for an inlined one where: "rte_rdtsc in inspect". */
const char *say_hot_function(struct verdict *verdict, const struct function *function);
/* "0-15,32-47" */
const char *say_node_cpus(struct verdict *verdict, const struct report *report, uint64_t node);
