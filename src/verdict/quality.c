/* Warnings about the recording itself. */
#include <inttypes.h>

#include "recording/unavailable.h"
#include "verdict/rules.h"

void rule_program_failed(struct verdict *verdict, const struct report *report)
{
	const struct run *run = &report->run;
	uint64_t lasted_ns = run->recorded_ns - run->host.late_ns;
	bool at_start = lasted_ns < FAILED_AT_START_NS;

	if (!run->exit_status)
		return;

	struct finding *finding =
		finding_add(verdict, (struct finding){
					     .id = "program-failed",
					     .severity = SEVERITY_WARNING,
					     .confidence = CONFIDENCE_OBSERVED,
					     .limit = at_start ? LIMIT_UNKNOWN : LIMIT_UNDECIDED,
				     });
	finding->summary = say(verdict, "%s program ended with status %" PRIu64 " after %s.",
			       at_start ? "Cannot tell: the" : "The", run->exit_status,
			       units_time(lasted_ns).text);
	finding->advice = "See its own messages: these figures may not show its usual work.";
	finding_evidence(finding, "exit status", run->exit_status, "");
}

static const char *advise_on_partial_profile(const struct report *report)
{
	array_each(entry, &report->unavailable)
		if (strcmp(entry->what, WHAT_SOME_SAMPLES) == 0)
			return "The kernel throttled sampling: lower the rate with -F.";
	if (!report->sampling.includes_kernel)
		return "The rest is probably in the kernel: record as root to see it.";
	return "Brief threads and processes can end before their first sample: raise the rate with "
	       "-F.";
}

void rule_partial_profile(struct verdict *verdict, const struct report *report)
{
	const struct sampling *sampling = &report->sampling;

	if (!(sampling->covered_pct < PARTIAL_PROFILE_PCT))
		return;

	struct finding *finding =
		finding_add(verdict, (struct finding){ .id = "partial-profile",
						       .severity = SEVERITY_WARNING,
						       .confidence = CONFIDENCE_OBSERVED });
	finding->summary = say(verdict, "The functions' shares cover only %s of the CPU time.",
			       units_percent(sampling->covered_pct).text);
	finding->advice = advise_on_partial_profile(report);
	finding_evidence(finding, "sampled", sampling->covered_pct, "%");
}

void rule_lost_samples(struct verdict *verdict, const struct report *report)
{
	uint64_t lost = report->sampling.lost_samples;
	double pct = percent(lost, lost + report->sampling.all_samples);

	if (!(pct >= LOST_SAMPLES_PCT))
		return;

	struct finding *finding =
		finding_add(verdict, (struct finding){ .id = "lost-samples",
						       .severity = SEVERITY_WARNING,
						       .confidence = CONFIDENCE_OBSERVED });
	finding->summary =
		say(verdict, "%s of the samples were lost, so the functions' shares may be off.",
		    units_percent(pct).text);
	finding->advice = report->run.target_kind == TARGET_IMPORT
				  ? "Give perf a lower rate with -F, or larger buffers with -m."
				  : "Lower the rate with -F, or leave whystall a free CPU.";
	finding_evidence(finding, "lost", lost, "samples");
}

/* The function whose callers most of the cut stacks lack, if there is one. */
static const struct function *find_cut(const struct profile *profile)
{
	for (const struct call_node *top = profile->root.first_child; top; top = top->next_sibling)
		if (strcmp(top->function->name, FRAME_TRUNCATED) == 0 && top->first_child &&
		    top->first_child->total.amount > top->total.amount / 2)
			return top->first_child->function;
	return NULL;
}

static bool has_several_nodes(const struct report *report)
{
	table_each(struct cpu_record, cpu, &report->cpus)
		if (cpu->node > 0)
			return true;
	return false;
}

void rule_truncated_stacks(struct verdict *verdict, const struct report *report)
{
	const struct profile *profile = &report->profile;
	double pct = percent(profile->truncated_stacks, profile->root.total.samples);

	if (!(pct >= TRUNCATED_STACKS_PCT))
		return;

	struct finding *finding =
		finding_add(verdict, (struct finding){ .id = "truncated-stacks",
						       .confidence = CONFIDENCE_OBSERVED });
	const struct function *cut = find_cut(profile);

	finding->summary =
		say(verdict,
		    "%s of the stacks are cut short%s%s, so outer functions' "
		    "totals are too low. Each function's own time is right.",
		    units_percent(pct).text, cut ? ", mostly above " : "", cut ? cut->name : "");
	finding->advice =
		cut ? "The kernel copies at most 64 KB of a stack, and stops at a page that was "
		      "never "
		      "touched: look for large local arrays there, or missing unwind data."
		    : "They are deeper than the 64 KB that the kernel copies, on a signal stack, "
		      "or "
		      "pass through code with no unwind data.";
	if (has_several_nodes(report))
		finding->advice = say(verdict,
				      "%s NUMA balancing cuts stacks too: sudo sysctl "
				      "kernel.numa_balancing=0 turns it off.",
				      finding->advice);
	finding_evidence(finding, "truncated", profile->truncated_stacks, "samples");
}
