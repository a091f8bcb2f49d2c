/* What a curve of cores against rate shows: whether more cores help, and what stops them. */
#include <inttypes.h>

#include "analyze/scaling/scaling.h"
#include "verdict/rules.h"

struct reading {
	struct verdict *verdict;
	const struct curve *curve;
	const struct scaling_run *top; /* the run that the ceilings are held against */
	struct finding *finding;
};

static const char *say_rate(const struct reading *reading, double rate)
{
	const char *unit = rate_unit_name(reading->curve->unit);

	return *unit ? say(reading->verdict, "%s", units_scaled(rate, unit).text)
		     : say(reading->verdict, "%.4g", rate);
}

static const char *say_cores(const struct reading *reading, const struct scaling_point *point)
{
	return say(reading->verdict, "%" PRIu64 " core%s", point->cores,
		   point->cores == 1 ? "" : "s");
}

static const char *say_shape(const struct reading *reading)
{
	const struct curve *curve = reading->curve;
	struct verdict *verdict = reading->verdict;
	const struct scaling_point *last = curve_last(curve);
	const char *subject = *curve->name ? say(verdict, "'%s'", curve->name) : "The rate";
	const char *peak = say_rate(reading, curve->peak->rate);

	if (curve->shape == SHAPE_LINEAR)
		return say(verdict, "%s grows in step with the cores, to %s at %s", subject, peak,
			   say_cores(reading, curve->peak));
	if (curve->shape == SHAPE_PLATEAU && curve->last_linear == curve->plateau &&
	    curve->plateau != curve->points.items)
		return say(verdict, "%s is linear up to %s, and there levels off at %s", subject,
			   say_cores(reading, curve->plateau), peak);
	if (curve->last_linear != curve->points.items)
		subject = say(verdict, "%s is linear up to %s, and", subject,
			      say_cores(reading, curve->last_linear));
	if (curve->shape == SHAPE_PLATEAU)
		return say(verdict, "%s levels off at %s from %s", subject, peak,
			   say_cores(reading, curve->plateau));
	if (curve->shape == SHAPE_FALLING)
		return say(verdict, "%s peaks at %s with %s, falling to %s with %" PRIu64, subject,
			   peak, say_cores(reading, curve->peak), say_rate(reading, last->rate),
			   last->cores);
	return say(verdict, "%s grows more slowly than the cores, to %s at %s", subject, peak,
		   say_cores(reading, curve->peak));
}

static bool conclude(const struct reading *reading, enum limit limit, const char *conclusion,
		     const char *advice)
{
	struct finding *finding = reading->finding;

	finding->limit = limit;
	finding->summary = say(reading->verdict, "%s. %s", say_shape(reading), conclusion);
	finding->advice = advice;
	if (limit != LIMIT_NONE && limit != LIMIT_UNKNOWN)
		finding->severity = SEVERITY_WARNING;
	return true;
}

static bool is_within(const struct reading *reading, struct band band, double least_pct)
{
	double rate = reading->curve->peak->rate;

	return percent(rate, band.low) >= least_pct && percent(rate, band.high) <= OVER_CEILING_PCT;
}

static const char *say_frames(const struct reading *reading)
{
	const struct curve *curve = reading->curve;

	if (!curve->frame_bytes || (curve->frame_is_assumed && curve->unit != RATE_PACKETS))
		return "";
	return say(reading->verdict, " for %" PRIu64 "-byte frames%s", curve->frame_bytes,
		   curve->frame_is_assumed ? " (assumed)" : "");
}

static bool at_link(const struct reading *reading)
{
	return is_within(reading, reading->top->ceilings.link, LINK_FULL_PCT) &&
	       conclude(reading, LIMIT_LINK,
			say(reading->verdict, "That is all that the Ethernet link carries%s.",
			    say_frames(reading)),
			"Add a port or a faster link: more cores will not help.");
}

static bool at_offered_load(const struct reading *reading)
{
	const struct scaling_run *top = reading->top;

	return (top->limit == LIMIT_NONE ||
		(!top->summary && percent(top->rate, top->offered) >= AT_OFFERED_PCT)) &&
	       conclude(reading, LIMIT_NONE, "That is all that was offered, so it keeps up.",
			"Offer more to find the limit.");
}

/* A full link holds the rate level. It does not make it fall. */
static bool at_pcie(const struct reading *reading)
{
	const struct scaling_run *top = reading->top;
	struct band band = top->ceilings.pcie;
	bool load_is_unknown = isnan(top->offered) && !top->summary;

	return reading->curve->shape != SHAPE_FALLING && is_within(reading, band, PCIE_FULL_PCT) &&
	       conclude(reading, LIMIT_PCIE,
			say(reading->verdict,
			    "That fits PCIe's ceiling, which the model puts at %s to %s%s.%s",
			    say_rate(reading, band.low), say_rate(reading, band.high),
			    say_frames(reading),
			    load_is_unknown ? " But the offered load is not given, and a generator "
					      "that sends no more gives the same curve."
					    : ""),
			say(reading->verdict,
			    "%sSpare the link, by CQE compression or a faster slot, and do not add "
			    "cores: if the rate rises, PCIe was the limit.",
			    load_is_unknown
				    ? "Rule out the generator: give its rate with --offered. "
				    : ""));
}

static bool at_memory(const struct reading *reading)
{
	const struct ceilings *ceilings = &reading->top->ceilings;

	return ceilings->dram_pct >= (ceilings->dram_peak_is_measured
					      ? NEAR_MEASURED_PEAK_PCT
					      : NEAR_THEORETICAL_PEAK_PCT) &&
	       conclude(
		       reading, LIMIT_MEMORY,
		       say(reading->verdict, "DRAM is then at %s of its peak.",
			   units_percent(ceilings->dram_pct).text),
		       "Move less memory for each packet, as with smaller rings and pools, or fill "
		       "more channels: more cores will not help.");
}

/* A saturated thread is no reason for a plateau: each added core should then have helped. */
static bool at_recorded_limit(const struct reading *reading)
{
	const struct scaling_run *run = curve_last(reading->curve)->median_run;

	return run->summary && run->limit != LIMIT_CPU && run->limit != LIMIT_UNKNOWN &&
	       run->limit != LIMIT_NONE &&
	       conclude(reading, run->limit,
			say(reading->verdict, "With the most cores: %s", run->summary),
			"See 'whystall report' on that recording alone.");
}

static bool still_grows(const struct reading *reading)
{
	const struct curve *curve = reading->curve;

	if (curve->plateau || !(curve->last_gain_pct >= GROWING_GAIN_PCT))
		return false;
	if (curve->shape == SHAPE_LINEAR)
		return conclude(reading, LIMIT_CPU, "The CPU is the limit.",
				"Add cores, or make each packet cheaper.");
	return conclude(
		reading, LIMIT_CPU,
		say(reading->verdict,
		    "The CPU is still the limit, but the last core adds %s of what the "
		    "first gave.",
		    units_percent(curve->last_gain_pct).text),
		"To see what the cores share, such as a cache or a lock, record with few and "
		"with many and compare them with 'whystall diff'.");
}

/* Rules it out, or notes that the rate is beyond it, which puts the ceiling in doubt. */
static const char *weigh_ceiling(const struct reading *reading, const char *name, struct band band)
{
	if (isnan(band.low))
		return "";
	if (reading->curve->peak->rate > band.high)
		return say(
			reading->verdict,
			" It is above the ceiling of %s, %s%s, so the options do not describe it.",
			name, say_rate(reading, band.high), say_frames(reading));
	finding_rule_out(reading->finding, say(reading->verdict, "%s, whose ceiling is %s%s", name,
					       say_rate(reading, band.low), say_frames(reading)));
	return "";
}

static const char *weigh_pcie(const struct reading *reading)
{
	const struct ceilings *ceilings = &reading->top->ceilings;

	if (reading->curve->shape == SHAPE_FALLING)
		return " A rate that falls suggests a shared cache or a lock.";
	if (is_within(reading, ceilings->pcie_forwarding, PCIE_FULL_PCT))
		return " It fits PCIe's ceiling only if the packets are sent on: if so, put "
		       "'forward' in the column's header.";
	return weigh_ceiling(reading, "PCIe", ceilings->pcie);
}

static const char *say_missing_options(const struct reading *reading)
{
	const struct scaling_run *top = reading->top;
	const struct curve *curve = reading->curve;
	const struct {
		bool is_missing;
		const char *what;
	} options[] = {
		{ !curve->unit, "the rate's unit in its header, such as Mpps" },
		{ isnan(top->offered), "--offered for the load" },
		{ isnan(top->ceilings.link.low), "--speed for the Ethernet link" },
		{ isnan(top->ceilings.pcie.low), "--link and --driver or --nic-model for PCIe" },
		{ curve->peak->rate > top->ceilings.pcie.high,
		  "another --nic-model, such as mlx5-compressed" },
		{ curve->frame_is_assumed, "--size for the frames" },
	};
	const char *list = NULL;

	for (size_t i = 0; i < LENGTH(options) && !top->summary; i++)
		if (options[i].is_missing)
			list = say(reading->verdict, "%s %s",
				   list ? say(reading->verdict, "%s;", list) : "Give",
				   options[i].what);
	return list ? say(reading->verdict, "%s. ", list) : "";
}

static void cannot_tell(const struct reading *reading)
{
	const struct scaling_run *top = reading->top;
	const char *link = weigh_ceiling(reading, "the Ethernet link", top->ceilings.link);
	const char *pcie = weigh_pcie(reading);
	const char *experiment =
		top->summary ? "Compare the runs with the fewest and the most cores with 'whystall "
			       "diff': a lock or a shared cache shows as a higher cost for each."
			     : "Record the run with the most cores, with 'whystall record --peak', "
			       "to see the NIC's drops, the caches and memory.";

	if (!isnan(top->offered))
		finding_rule_out(reading->finding,
				 say(reading->verdict, "the offered load, which is %s",
				     say_rate(reading, top->offered)));
	if (!isnan(top->ceilings.dram_pct))
		finding_rule_out(reading->finding,
				 say(reading->verdict, "DRAM's bandwidth, at %s of its peak",
				     units_percent(top->ceilings.dram_pct).text));
	conclude(reading, LIMIT_UNKNOWN,
		 say(reading->verdict, "Cannot tell what stops it.%s%s", link, pcie),
		 say(reading->verdict, "%s%s", say_missing_options(reading), experiment));
}

static void add_evidence(const struct reading *reading)
{
	const struct curve *curve = reading->curve;

	finding_evidence(reading->finding, "highest rate", curve->peak->rate,
			 rate_unit_name(curve->unit));
	finding_evidence(reading->finding, "efficiency with the most cores",
			 curve_last(curve)->efficiency_pct, "%");
}

static void judge(struct verdict *verdict, const struct curve *curve)
{
	struct reading reading = { verdict, curve, curve->peak->median_run,
				   finding_add(verdict, (struct finding){ .id = "scaling",
									  .curve = curve }) };
	/* A curve that is still straight only happens to end near a modelled ceiling. */
	bool has_bent = curve->plateau || curve->last_gain_pct < BENT_GAIN_PCT;

	add_evidence(&reading);
	if (at_link(&reading) || at_offered_load(&reading))
		return;
	if (has_bent && (at_pcie(&reading) || at_memory(&reading) || at_recorded_limit(&reading)))
		return;
	if (!still_grows(&reading))
		cannot_tell(&reading);
}

void rule_scaling(struct verdict *verdict, const struct report *report)
{
	if (report->scaling)
		array_each(curve, &report->scaling->curves)
			judge(verdict, *curve);
}
