/*
 * What an experiment settles. It comes after the passive rules and outranks their guesses about the
 * CPU. A cause that they found, such as stalls or a full link, is not something that it tested, so
 * that stays the verdict unless the rate follows the CPU.
 */
#include <inttypes.h>

#include "analyze/pipelines/pipelines.h"
#include "analyze/squeeze.h"
#include "verdict/path/path.h"

static const char *say_lane(struct verdict *verdict, const struct report *report,
			    const struct squeezed *lane)
{
	const struct squeeze_record *said = &report->squeeze->said;

	if (!said->pid)
		return say(verdict, "CPU %" PRIu64 " on %s", lane->said.place, said->nic);
	return say(verdict, "thread %s", say_thread(verdict, lane->thread));
}

static const char *say_effect(struct verdict *verdict, const struct report *report,
			      const struct squeezed *lane)
{
	return say(verdict, "a delay of %s a packet %s the rate of %s",
		   units_time(lane->delay_ns).text,
		   lane->outcome == SQUEEZE_FOLLOWS ? "lowered" : "did not lower",
		   say_lane(verdict, report, lane));
}

static struct finding *add_finding(struct verdict *verdict, const char *id,
				   const struct squeezed *lane)
{
	struct finding *finding = finding_add(
		verdict, (struct finding){ .id = id, .confidence = CONFIDENCE_CONFIRMED });

	finding_evidence(finding, "rate", lane->pps, "pps");
	finding_evidence(finding, "capacity", lane->capacity_pps.best, "pps");
	finding_evidence(finding, "following", lane->following.best, "");
	finding_evidence(finding, "useful trials", (double)lane->useful_trials, "");
	return finding;
}

static bool is_guess_at_room(const struct finding *finding)
{
	return finding->limit == LIMIT_NONE || strcmp(finding->id, "poller-busy") == 0 ||
	       strcmp(finding->id, "poller-idle") == 0 ||
	       strcmp(finding->id, "little-headroom") == 0;
}

static bool is_blind(const struct finding *finding)
{
	return finding && strcmp(finding->id, "loss-not-visible") == 0;
}

/* Makes it the verdict, in place of what the passive rules guessed of the same question. */
static void decide(struct verdict *verdict, struct finding *finding, enum limit limit)
{
	typeof(verdict->findings) kept = { 0 };

	*array_push(&kept) = finding;
	array_each(each, &verdict->findings) {
		struct finding *other = *each;

		if (other == finding)
			continue;
		if (is_guess_at_room(other) || other->limit == limit || other->limit == LIMIT_CPU) {
			array_free(&other->evidence);
			array_free(&other->ruled_out);
		} else {
			*array_push(&kept) = other;
		}
	}
	array_free(&verdict->findings);
	verdict->findings = kept;
	finding->limit = limit;
	if (limit != LIMIT_NONE)
		finding->severity = limit == LIMIT_UNKNOWN ? SEVERITY_WARNING : SEVERITY_CRITICAL;
}

static void blame_cpu(struct verdict *verdict, const struct report *report,
		      const struct squeezed *lane)
{
	const struct squeeze_record *said = &report->squeeze->said;
	const struct finding *passive = verdict_so_far(verdict);
	struct finding *finding = add_finding(verdict, "rate-follows-cpu", lane);

	finding->summary = say(
		verdict, "The CPU is the limit: %s in step. It takes %s a packet, which makes %s.",
		say_effect(verdict, report, lane), units_time(lane->ns_per_packet).text,
		say_pps(lane->capacity_pps.best));
	finding->advice =
		say(verdict,
		    "Add queues and cores, or tune what 'whystall record -d 5 %s' shows hottest.",
		    say_target(verdict, said->pid, said->nic));
	if (passive && strcmp(passive->id, "poller-sleeps") == 0)
		return; /* a delay slows a loop that sleeps as well */
	finding->place_kind = said->pid ? PLACE_THREAD : PLACE_CPU;
	finding->place = lane->said.place;
	decide(verdict, finding, LIMIT_CPU);
}

static double lost_pps(const struct nic *nic)
{
	return nic_is_losing(nic) ? nic_drops(&nic->figures.per_s) : 0;
}

/* Steadily, and before software saw them. */
static double upstream_loss_pps(const struct report *report, const struct finding *passive,
				const struct squeezed *lane)
{
	double pps = report->squeeze->said.lost_pps;

	/* The NIC's own counters may show a loss that the kernel's do not. */
	if (passive && (passive->limit == LIMIT_PCIE || passive->limit == LIMIT_IO_PATH)) {
		const struct nic *nic = worst_nic(report, lost_pps);

		pps = fmax(pps, nic ? lost_pps(nic) : 0);
	}
	return percent(pps, pps + lane->pps) >= RARE_LOSS_PCT ? pps : 0;
}

/* The passive rule blames any long stall, but stalls lose no more than their share of the time. */
static bool stalls_fall_short(const struct report *report, const struct finding *passive,
			      double loss_pct)
{
	array_each(poller, &report->dpdk.pollers)
		if (poller_stall_pct(*poller) >= loss_pct / 2)
			return false;
	return strcmp(passive->id, "packet-drops") == 0;
}

static void clear_cpu_of_loss(struct verdict *verdict, const struct report *report,
			      const struct squeezed *lane, double loss_pps)
{
	struct finding *passive = verdict_so_far(verdict);
	enum limit limit = passive ? passive->limit : LIMIT_UNKNOWN;
	struct finding *finding = add_finding(verdict, "cpu-cleared", lane);
	const char *effect = say_effect(verdict, report, lane);

	finding_evidence(finding, "lost upstream", loss_pps, "pps");
	finding->summary = say(verdict, "The CPU is cleared: %s are lost before it, yet %s.",
			       say_pps(loss_pps), effect);
	finding->advice = "Look at the NIC and PCIe: 'whystall check' audits their set-up.";
	if (limit == LIMIT_IO_PATH)
		finding->advice = passive->advice;
	if (passive && stalls_fall_short(report, passive, percent(loss_pps, loss_pps + lane->pps)))
		limit = passive->limit = LIMIT_IO_PATH; /* and so it gives way */
	if (limit == LIMIT_IO_PATH || limit == LIMIT_CPU || limit == LIMIT_NONE ||
	    limit == LIMIT_UNKNOWN) {
		finding->summary =
			say(verdict,
			    "%s That leaves the I/O path; which part of it, the experiment "
			    "does not tell.",
			    finding->summary);
		decide(verdict, finding, LIMIT_IO_PATH);
	} else {
		finding_rule_out(passive, say(verdict, "a slow CPU, by experiment: %s", effect));
	}
}

static void clear_cpu(struct verdict *verdict, const struct report *report,
		      const struct squeezed *lane)
{
	const struct finding *passive = verdict_so_far(verdict);
	double loss_pps = upstream_loss_pps(report, passive, lane);

	if (loss_pps > 0) {
		clear_cpu_of_loss(verdict, report, lane, loss_pps);
		return;
	}

	struct finding *finding = add_finding(verdict, "not-this-cpu", lane);
	bool lossless = report->squeeze->said.flags == SQUEEZE_SEES_DROPS;

	finding->summary = say(verdict,
			       "Not this CPU: %s, %s. A light load and a limit upstream look alike "
			       "from here.",
			       say_effect(verdict, report, lane), say_pps(lane->pps));
	finding->advice = "Compare that rate with what the sender offers.";
	if (is_blind(passive))
		decide(verdict, finding, LIMIT_UNKNOWN);
	else if (!passive || is_guess_at_room(passive) || passive->limit == LIMIT_CPU)
		decide(verdict, finding, lossless ? LIMIT_NONE : LIMIT_UNKNOWN);
}

static void give_capacity(struct verdict *verdict, const struct report *report,
			  const struct squeezed *lane)
{
	const struct finding *passive = verdict_so_far(verdict);
	struct finding *finding = add_finding(verdict, "capacity-measured", lane);
	bool has_room = lane->load_pct.best < SQUEEZED_FULL_PCT;

	finding->summary =
		say(verdict, "%s: %s%s is at %.0f%% load, with %s of the %s that it took %s.",
		    !has_room				      ? "The CPU is at its limit"
		    : pipelines_worst_ring(report->pipelines) ? "There is room in the first stage"
							      : "There is room",
		    say_lane(verdict, report, lane),
		    table_count(&report->squeeze->lanes) > 1 ? ", the busiest," : "",
		    lane->load_pct.best, say_pps(lane->pps), say_pps(lane->capacity_pps.best),
		    lane->outcome == SQUEEZE_MEASURED ? "after holds" : "within bursts");
	finding->advice = has_room ? say(verdict,
					 "It can take %s more of the same traffic, if the NIC and "
					 "any later stage can.",
					 say_pps(lane->capacity_pps.best - lane->pps))
				   : "Add cores, and spread the traffic over more queues.";
	if (has_room && pipelines_worst_ring(report->pipelines)) {
		finding->confidence = CONFIDENCE_INFERRED;
		finding->advice = say_later_stages(verdict, report);
	}
	finding_evidence(finding, "load", lane->load_pct.best, "%");
	if (!passive || is_guess_at_room(passive) || (!has_room && passive->limit == LIMIT_CPU))
		decide(verdict, finding, has_room ? LIMIT_NONE : LIMIT_CPU);
}

/* The experiment tries only pollers, so it can neither clear a later stage nor outrank it. */
static void defer_to_stage(struct verdict *verdict, const struct report *report,
			   const struct squeezed *lane)
{
	struct finding *finding = add_finding(verdict, "first-stage-only", lane);
	const char *who = say_lane(verdict, report, lane);

	finding->confidence = CONFIDENCE_OBSERVED;
	finding->summary = say(verdict,
			       "The experiment tried only %s. What it can take is not what the "
			       "program can, since ring '%s' is behind.",
			       who, pipelines_worst_ring(report->pipelines)->is.name);
	finding->advice =
		say(verdict, "'whystall record -d 5 %s' shows that stage's hot functions.",
		    say_target(verdict, report->squeeze->said.pid, NULL));
}

static void cannot_tell(struct verdict *verdict, const struct report *report,
			const struct squeezed *lane)
{
	const struct squeeze_record *said = &report->squeeze->said;
	struct finding *finding =
		path_finding(verdict, "squeeze-inconclusive", LIMIT_UNKNOWN, CONFIDENCE_OBSERVED);
	const char *why = say(verdict, "only %" PRIu64 " of %" PRIu64 " trials %s",
			      lane->useful_trials, lane->trials,
			      lane->said.experiment == EXPERIMENT_HOLD ? "filled two bursts"
								       : "ran to their end");

	finding->advice = "Squeeze it again for longer (-d), while its traffic is steady.";
	if (lane->useful_trials == lane->trials)
		why = say(verdict, "there was time for only %" PRIu64 " trials", lane->trials);
	if (lane->outcome == SQUEEZE_UNCLEAR)
		why = say(verdict, "its rate followed a delay by %.2f to %.2f, where 1 is fully",
			  lane->following.low, lane->following.high);
	if (lane->outcome == SQUEEZE_TOO_LITTLE_TRAFFIC) {
		why = say(verdict, "%s is too little traffic for a latency budget of %s",
			  say_pps(lane->pps), units_time(said->budget_ns).text);
		finding->advice =
			say(verdict, "Squeeze it under more traffic%s.",
			    lane->said.needed_ns ? say(verdict, ", or with a --budget of over %s",
						       units_time(lane->said.needed_ns).text)
						 : "");
	}
	finding->summary = say(verdict, "Cannot tell by experiment what %s can take: %s.",
			       say_lane(verdict, report, lane), why);
	if (is_blind(verdict_so_far(verdict)))
		decide(verdict, finding, LIMIT_UNKNOWN);
}

static void note_stop(struct verdict *verdict, uint64_t flags)
{
	struct finding stop = { .id = "squeeze-stopped",
				.severity = SEVERITY_WARNING,
				.confidence = CONFIDENCE_OBSERVED };

	if (flags & SQUEEZE_STOPPED_BY_DROP) {
		stop.summary = "The experiment stopped early, at the first new drop.";
		stop.advice = "If it happens again, lower --budget, or enlarge the Rx rings.";
	} else if (flags & SQUEEZE_STOPPED_BLIND) {
		stop.summary = "The experiment stopped early, when drops could no longer be read.";
		stop.advice = "Check that the program still runs, and that its ports are up.";
	}
	if (stop.summary)
		finding_add(verdict, stop);
}

/* A rate follows within long bursts too, however idle the CPU is between them. */
static bool is_saturated(const struct verdict *verdict, const struct report *report,
			 const struct squeezed *lane)
{
	return lane->outcome == SQUEEZE_FOLLOWS &&
	       (lane->load_pct.best >= SQUEEZED_STEADY_PCT || verdict_is(verdict, LIMIT_CPU) ||
		report->squeeze->said.lost_pps > 0);
}

/* By how much it says. A lane with no answer keeps the rest from saying that all is well. */
static double rank(const struct squeezed *lane, double all_pps)
{
	enum {
		SLIGHT,
		IGNORING,
		MEASURED,
		UNSETTLED,
		FOLLOWING
	};
	double share = lane->pps / (all_pps + 1);

	if (lane->outcome == SQUEEZE_FOLLOWS)
		return FOLLOWING + lane->load_pct.best / 101;
	if (lane->outcome == SQUEEZE_MEASURED)
		return MEASURED + lane->load_pct.best / 101;
	if (lane->outcome == SQUEEZE_IGNORES)
		return IGNORING + share;
	return (100 * share >= SQUEEZED_SLIGHT_PCT ? UNSETTLED : SLIGHT) + share;
}

void rule_squeeze(struct verdict *verdict, const struct report *report)
{
	const struct squeezed *first = NULL;
	double all_pps = 0;

	if (!report->squeeze)
		return;
	table_each(struct squeezed, lane, &report->squeeze->lanes)
		all_pps += lane->pps;
	table_each(struct squeezed, lane, &report->squeeze->lanes)
		if (!first || rank(lane, all_pps) > rank(first, all_pps))
			first = lane;
	if (!first)
		return;
	if (ring_is_behind(pipelines_worst_ring(report->pipelines)))
		defer_to_stage(verdict, report, first);
	else if (is_saturated(verdict, report, first))
		blame_cpu(verdict, report, first);
	else if (first->outcome == SQUEEZE_MEASURED || first->outcome == SQUEEZE_FOLLOWS)
		give_capacity(verdict, report, first);
	else if (first->outcome == SQUEEZE_IGNORES)
		clear_cpu(verdict, report, first);
	else
		cannot_tell(verdict, report, first);
	note_stop(verdict, report->squeeze->said.flags);
}
