/* Whether the cores wait for DRAM's latency or for its bandwidth. */
#include "analyze/memory/memory.h"

#include <inttypes.h>

#include "analyze/cpu/cpu.h"
#include "verdict/rules.h"

static struct finding *add_warning(struct verdict *verdict, const char *id,
				   enum confidence confidence)
{
	return finding_add(verdict, (struct finding){ .id = id,
						      .severity = SEVERITY_WARNING,
						      .confidence = confidence });
}

static bool is_near_peak(const struct memory_place *place)
{
	return place &&
	       place->dram_pct >= (isnan(place->peak_bytes_per_s) ? NEAR_THEORETICAL_PEAK_PCT
								  : NEAR_MEASURED_PEAK_PCT);
}

static const char *say_dram_use(struct verdict *verdict, const struct memory *memory,
				const struct memory_place *place)
{
	return say(verdict, "%s moves %s, %s of its %s peak",
		   memory->sockets.count > 1 && place != &memory->machine
			   ? say(verdict, "socket %" PRIu64 "'s DRAM", place->socket)
			   : "DRAM",
		   units_scaled(place->use.total_bytes_per_s, "B/s").text,
		   units_percent(place->dram_pct).text,
		   isnan(place->peak_bytes_per_s) ? "theoretical" : "measured");
}

/* What the mean running thread reads, as a share of the most that one thread can. */
static double thread_peak_pct(const struct report *report)
{
	const struct memory *memory = report->memory;
	double running = ratio(report->program_running_ns, report->run.duration_ns);

	return memory ? percent(ratio(memory->own_read_bytes_per_s, running),
				memory->peaks.thread_bytes_per_s)
		      : NAN;
}

static struct finding *add_saturated(struct verdict *verdict, const struct memory *memory,
				     const struct memory_place *place, bool stalled)
{
	struct finding *finding =
		add_warning(verdict, stalled ? "memory-bandwidth" : "memory-near-peak",
			    stalled ? CONFIDENCE_INFERRED : CONFIDENCE_OBSERVED);
	double own_pct =
		percent(memory->own_read_bytes_per_s, memory->machine.use.read_bytes_per_s);

	finding->summary = say(verdict, "%s: %s.",
			       stalled ? "Stalled on memory bandwidth"
				       : "Memory is near its peak, where every miss takes longer",
			       say_dram_use(verdict, memory, place));
	finding->advice = own_pct < MINOR_MEMORY_USER_PCT
				  ? "Most of that traffic is not this program's: move the other "
				    "work to another socket or machine."
				  : "More cores will not help. Move fewer bytes: copy less, pack "
				    "the data, work in blocks that fit the cache, or use more "
				    "sockets or memory channels.";
	finding_evidence(finding, "own share of reads", own_pct > 100 ? 100 : own_pct, "%");
	return finding;
}

static struct finding *add_core_bandwidth(struct verdict *verdict, double thread_pct)
{
	struct finding *finding = add_warning(verdict, "memory-bandwidth", CONFIDENCE_INFERRED);

	finding->summary = thread_pct >= NEAR_MEASURED_PEAK_PCT
				   ? say(verdict,
					 "Stalled on memory bandwidth: each thread reads %s of "
					 "what one core can pull from DRAM.",
					 units_percent(thread_pct).text)
				   : "Stalled on memory bandwidth: while the cores wait, they "
				     "mostly have many reads from DRAM under way.";
	finding->advice = "Prefetching will not help. Move fewer bytes, or spread the work over "
			  "more cores while DRAM has room.";
	return finding;
}

static struct finding *add_latency(struct verdict *verdict, const struct memory *memory,
				   const struct memory_place *place)
{
	struct finding *finding = add_warning(verdict, "memory-latency", CONFIDENCE_INFERRED);

	finding->summary =
		say(verdict, "Stalled on memory latency, not bandwidth: %s.",
		    place ? say_dram_use(verdict, memory, place)
			  : "while the cores wait, they mostly have few reads from DRAM under way");
	finding->advice = "Overlap the misses: prefetch, look several items up at once, shorten "
			  "chains of pointers, and use huge pages.";
	return finding;
}

static struct finding *add_undecided(struct verdict *verdict, const struct memory *memory,
				     const struct memory_place *place)
{
	struct finding *finding = add_warning(verdict, "memory-stalls", CONFIDENCE_INFERRED);

	finding->severity = SEVERITY_INFO;
	finding->summary =
		say(verdict,
		    "Stalled on DRAM, but cannot tell whether on its latency or its bandwidth: %s.",
		    place ? say_dram_use(verdict, memory, place)
			  : "its traffic or its peak is not known");
	finding->advice =
		place ? "Run fewer threads on this socket: if each gets faster, it is bandwidth."
		      : "Record with --peak, as root and with all CPUs free, to hold the traffic "
			"against what memory can do.";
	return finding;
}

static struct finding *explain_dram_stalls(struct verdict *verdict, const struct report *report,
					   const struct memory_place *place)
{
	double many_pct = cpu_node_pct(report, "mem_bandwidth"),
	       few_pct = cpu_node_pct(report, "mem_latency");
	double thread_pct = thread_peak_pct(report);

	if (thread_pct >= NEAR_MEASURED_PEAK_PCT || many_pct > few_pct)
		return add_core_bandwidth(verdict, thread_pct);
	if (few_pct > many_pct || (place && place->dram_pct <= FAR_FROM_PEAK_PCT))
		return add_latency(verdict, report->memory, place);
	/* Without memory controllers, others' traffic is unknown, but the program's own is slight.
	 */
	if (!place && thread_pct <= FAR_FROM_PEAK_PCT) {
		struct finding *finding = add_latency(verdict, report->memory, NULL);

		finding->summary =
			say(verdict,
			    "Stalled on memory latency, unless other programs use up the "
			    "bandwidth: each thread reads only %s of what one core can.",
			    units_percent(thread_pct).text);
		return finding;
	}
	return add_undecided(verdict, report->memory, place);
}

/* Where the tree has no node for DRAM, as on AMD, its parent has to do. */
bool may_wait_for_dram(const struct report *report)
{
	double dram_pct = cpu_node_pct(report, "dram_bound");

	return isnan(dram_pct) ? cpu_node_pct(report, "memory_bound") >= MEMORY_BOUND_PCT
			       : dram_pct >= DRAM_BOUND_PCT;
}

void rule_memory_stalls(struct verdict *verdict, const struct report *report)
{
	const struct memory_place *place = memory_judged(report->memory);
	double stalled_pct = cpu_node_pct(report, "dram_bound");
	struct finding *finding;

	if (is_near_peak(place))
		finding = add_saturated(verdict, report->memory, place, may_wait_for_dram(report));
	else if (stalled_pct >= DRAM_BOUND_PCT)
		finding = explain_dram_stalls(verdict, report, place);
	else if (may_wait_for_dram(report) && thread_peak_pct(report) >= NEAR_MEASURED_PEAK_PCT)
		finding = add_core_bandwidth(verdict, thread_peak_pct(report));
	else
		return;
	finding_evidence(finding, "DRAM bound", stalled_pct, "%");
	finding_evidence(finding, "of one core's peak", thread_peak_pct(report), "%");
	if (place) {
		finding_evidence(finding, "DRAM traffic", place->use.total_bytes_per_s, "B/s");
		finding_evidence(finding, "of the peak", place->dram_pct, "%");
	}
}
