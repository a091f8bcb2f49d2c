#include "verdict/rules.h"

#define SEVERITIES (SEVERITY_CRITICAL + 1)

/*
 * The first finding that names a limit is the verdict. So causes come before their symptoms, and
 * every reason for doubt comes before any rule that could say all is well.
 */
/* clang-format off */
static rule *const rules[] = {
	rule_program_failed,
	rule_nic_quota,
	rule_cpu_quota,
	rule_tx_refused,
	rule_nic_tx_full,
	rule_stage_behind,
	rule_ring_not_drained,
	rule_pool_exhausted,
	rule_mbuf_failures,
	rule_fill_ring_empty,
	rule_nic_allocation,
	rule_rx_ring_full,
	rule_xdp_failures,
	rule_pool_leak,
	rule_poller_preempted,
	rule_poller_saturated,
	rule_gap_drops,
	rule_poller_overloaded_at_times,
	rule_ring_full_at_times,
	rule_poller_stalls,
	rule_nic_loss,
	rule_slow_calls,
	rule_link_full,
	rule_receiver_saturated,
	rule_loss_without_limit,
	rule_unobserved_thread,
	rule_poller_busy,
	rule_little_headroom,
	rule_move_queue,
	rule_poller_idle,
	rule_keeping_up,
	rule_program,
	rule_sampled_program,
	rule_counted_program,
	rule_nic_keeping_up,
	rule_system,
	rule_scaling,
	rule_squeeze,
	rule_rare_loss,
	rule_nic_errors,
	rule_topdown,
	rule_memory_stalls,
	rule_cross_socket,
	rule_frequency_drop,
	rule_spin_flatters,
	rule_low_coverage,
	rule_queue_imbalance,
	rule_xdp_setup,
	rule_nic_imbalance,
	rule_pci_audit,
	rule_contended_line,
	rule_io_traffic,
	rule_partial_profile,
	rule_lost_samples,
	rule_truncated_stacks,
	rule_setup,
};
/* clang-format on */

struct finding *finding_add(struct verdict *verdict, struct finding draft)
{
	struct finding *finding = arena_alloc(&verdict->memory, sizeof(*finding));

	*finding = draft;
	*array_push(&verdict->findings) = finding;
	return finding;
}

void finding_evidence(struct finding *finding, const char *name, double value, const char *unit)
{
	if (!isnan(value))
		*array_push(&finding->evidence) = (struct evidence){ name, value, unit };
}

void finding_rule_out(struct finding *finding, const char *what)
{
	*array_push(&finding->ruled_out) = what;
}

struct finding *verdict_so_far(const struct verdict *verdict)
{
	array_each(finding, &verdict->findings)
		if ((*finding)->limit != LIMIT_UNDECIDED)
			return *finding;
	return NULL;
}

bool verdict_is(const struct verdict *verdict, enum limit limit)
{
	const struct finding *decisive = verdict_so_far(verdict);

	return decisive && decisive->limit == limit;
}

bool verdict_is_decided(const struct verdict *verdict)
{
	return verdict_so_far(verdict);
}

static void name_hottest(struct verdict *verdict, struct finding *finding,
			 const struct profile *profile)
{
	const struct function *hottest =
		profile->functions.count ? profile->functions.items[0] : NULL;

	if (hottest && !hottest->nameless)
		finding->summary =
			say(verdict, "%s The hottest function is %s, with %s of the profile.",
			    finding->summary, say_hot_function(verdict, hottest),
			    units_percent(profile_pct(profile, hottest->self)).text);
}

static struct finding *cannot_tell(struct verdict *verdict, const struct report *report)
{
	struct finding *finding = finding_add(
		verdict, (struct finding){ .id = "too-little-data", .limit = LIMIT_UNKNOWN });

	if (report->run.target_kind == TARGET_IMPORT) {
		finding->summary = "Cannot tell what holds the work back from these files alone.";
		finding->advice =
			"Record the program itself with 'whystall record', or add the NIC's "
			"counters (two 'ethtool -S' dumps) and 'mpstat -P ALL' from the same run.";
		array_each(other, &verdict->findings) {
			if ((*other)->sums_up) {
				finding->summary =
					say(verdict, "%s %s", finding->summary, (*other)->summary);
				break;
			}
		}
		name_hottest(verdict, finding, &report->profile);
		return finding;
	}
	finding->summary = say(verdict, "Cannot tell: too little was measured in these %s.",
			       units_time(report->run.duration_ns).text);
	finding->advice =
		"Record, or select, at least a second in which the program does its usual work.";
	return finding;
}

/* The set-up's risks come after all that was measured. */
static int rank_of(const struct finding *finding)
{
	return (finding->setup_gist ? SEVERITIES : 0) + SEVERITY_CRITICAL - (int)finding->severity;
}

static void order_findings(struct verdict *verdict, struct finding *decisive)
{
	typeof(verdict->findings) ordered = { 0 };

	*array_push(&ordered) = decisive;
	for (int rank = 0; rank < 2 * SEVERITIES; rank++)
		array_each(finding, &verdict->findings)
			if (*finding != decisive && rank_of(*finding) == rank)
				*array_push(&ordered) = *finding;
	array_free(&verdict->findings);
	verdict->findings = ordered;
	verdict->decisive = decisive;
}

void verdict_reach(struct verdict *verdict, const struct report *report)
{
	*verdict = (struct verdict){ 0 };
	for (size_t i = 0; i < LENGTH(rules); i++)
		rules[i](verdict, report);
	order_findings(verdict, verdict_so_far(verdict) ?: cannot_tell(verdict, report));
}

void verdict_free(struct verdict *verdict)
{
	array_each(finding, &verdict->findings) {
		array_free(&(*finding)->evidence);
		array_free(&(*finding)->ruled_out);
	}
	array_free(&verdict->findings);
	array_free(&verdict->phases);
	arena_free(&verdict->memory);
}

const char *limit_name(enum limit limit)
{
	static const char *const names[] = {
		[LIMIT_UNDECIDED] = "unknown", [LIMIT_CPU] = "cpu",
		[LIMIT_MEMORY] = "memory",     [LIMIT_PCIE] = "pcie",
		[LIMIT_IO_PATH] = "io-path",   [LIMIT_LINK] = "link",
		[LIMIT_QUOTA] = "quota",       [LIMIT_TX_QUEUE] = "tx-queue",
		[LIMIT_BUFFERS] = "buffers",   [LIMIT_STALLS] = "stalls",
		[LIMIT_BLOCKED] = "blocked",   [LIMIT_NONE] = "none",
		[LIMIT_UNKNOWN] = "unknown",
	};

	return names[limit];
}

const char *confidence_name(enum confidence confidence)
{
	static const char *const names[] = { "inferred", "observed", "confirmed" };

	return names[confidence];
}

const char *severity_name(enum severity severity)
{
	static const char *const names[] = { "info", "warning", "critical" };

	return names[severity];
}
