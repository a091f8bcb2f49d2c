#include "analyze/scaling/scaling.h"

#include <errno.h>

#include "analyze/limits.h"
#include "analyze/memory/memory.h"
#include "analyze/nics.h"
#include "analyze/pci/estimate.h"
#include "analyze/pci/pci.h"
#include "analyze/throughput.h"

#define MOST_CURVES 256

static const struct band no_band = { NAN, NAN };

static struct curve *curve_named(struct report *report, const char *name)
{
	if (!report->scaling)
		report->scaling = arena_alloc(&report->strings, sizeof(*report->scaling));

	struct curve *curve =
		table_get(&report->scaling->by_name, name, strlen(name) + 1, sizeof(*curve));
	curve->name = curve->name ?: arena_string(&report->strings, name);
	return curve;
}

static bool admit_curve(struct report *report, const char *name)
{
	return !report->scaling || table_find(&report->scaling->by_name, name, strlen(name) + 1) ||
	       report_has_room(report, table_count(&report->scaling->by_name), MOST_CURVES,
			       "curves", "give fewer tables at a time");
}

static struct band times(struct band band, double factor)
{
	return (struct band){ band.low * factor, band.high * factor };
}

static void add_dram(struct ceilings *ceilings, const struct memory *memory)
{
	const struct memory_place *place = memory ? memory_busiest(memory) : NULL;

	if (!place || memory->peaks.understated)
		return;
	ceilings->dram_pct = place->dram_pct;
	ceilings->dram_peak_is_measured = !isnan(place->peak_bytes_per_s);
}

static void model_pcie(struct ceilings *ceilings, const struct report *report,
		       const struct curve *curve, bool forwards)
{
	const char *link = report_setting(report, SETTING_PCIE_LINK);
	struct pcie_question question = {
		.link = { .mps = PCIE_USUAL_MPS, .mrrs = PCIE_USUAL_MRRS },
		.bytes = curve->frame_bytes,
	};
	struct pcie_estimate estimate;
	struct error ignored;

	if (!link || !curve->nic_model || pcie_link_parse(&question.link, link, &ignored) < 0 ||
	    !pcie_link_is_modelled(&question.link))
		return;
	pcie_estimate(&estimate, &question);

	const struct nic_ceiling *ceiling =
		&estimate.ceilings[nic_scheme_find(curve->nic_model) - nic_schemes];
	struct band forwarding = { ceiling->usable_pps[NIC_USE_FORWARD],
				   ceiling->raw_pps[NIC_USE_FORWARD] };
	struct band receiving = { ceiling->usable_pps[NIC_USE_RECEIVE],
				  ceiling->raw_pps[NIC_USE_RECEIVE] };

	ceilings->pcie = forwards ? forwarding : receiving;
	ceilings->pcie_forwarding = forwards ? no_band : forwarding;
}

/* A rate in bits may or may not count the gaps between frames, so the link's band spans both. */
static struct ceilings stated_ceilings(const struct report *report, const struct curve *curve,
				       const struct scaling_point_record *point)
{
	struct ceilings ceilings = { no_band, no_band, no_band, .dram_pct = NAN };
	double speed = point->speed_bits_per_s ? (double)point->speed_bits_per_s : NAN;
	double frame_bits = 8 * (double)curve->frame_bytes;
	double link_pps = speed / (frame_bits + 8 * ETHERNET_GAP_BYTES);

	if (curve->unit == RATE_PACKETS) {
		ceilings.link = (struct band){ link_pps, link_pps };
		model_pcie(&ceilings, report, curve, point->forwards);
	} else if (curve->unit == RATE_BITS && curve->frame_is_assumed) {
		ceilings.link = (struct band){ speed, speed };
	} else if (curve->unit == RATE_BITS) {
		ceilings.link = (struct band){ link_pps * frame_bits, speed };
		model_pcie(&ceilings, report, curve, point->forwards);
		ceilings.pcie = times(ceilings.pcie, frame_bits);
		ceilings.pcie_forwarding = times(ceilings.pcie_forwarding, frame_bits);
	}
	return ceilings;
}

static void take(struct report *report, const struct record *record)
{
	const struct scaling_point_record *point = &record->scaling_point;

	if (record->type != RECORD_SCALING_POINT || !point->cores || point->unit >= RATE_UNITS ||
	    !isfinite(point->rate) || point->rate < 0 || !admit_curve(report, point->curve))
		return;

	struct curve *curve = curve_named(report, point->curve);
	const struct nic_scheme *scheme = nic_scheme_find(point->nic_model);

	/* Rows are numbered from 0, and a later segment repeats them. */
	if (point->row != curve->runs.count || point->row == SCALING_MOST_ROWS)
		return;
	curve->unit = point->unit;
	curve->nic_model = scheme ? scheme->name : NULL;
	curve->frame_is_assumed = point->frame_bytes > ESTIMATE_LARGEST_FRAME_BYTES ||
				  !pcie_size_is_frame(point->frame_bytes);
	curve->frame_bytes =
		curve->frame_is_assumed ? ETHERNET_LEAST_FRAME_BYTES : point->frame_bytes;
	*array_push(&curve->runs) = (struct scaling_run){
		.cores = point->cores,
		.rate = point->rate,
		.offered = point->offered > 0 ? point->offered : NAN,
		.ceilings = stated_ceilings(report, curve, point),
	};
}

static void finish(struct report *report)
{
	if (!report->scaling)
		return;
	table_each(struct curve, curve, &report->scaling->by_name) {
		if (!curve->runs.count)
			continue;
		array_each(run, &curve->runs)
			add_dram(&run->ceilings, report->memory);
		curve_finish(curve);
		if (curve->points.count > 1)
			*array_push(&report->scaling->curves) = curve;
	}
}

static void free_scaling(struct report *report)
{
	if (!report->scaling)
		return;
	table_each(struct curve, curve, &report->scaling->by_name)
		curve_free(curve);
	table_free(&report->scaling->by_name);
	array_free(&report->scaling->curves);
}

const struct analysis scaling_analysis = { take, finish, free_scaling };

/* The rate at which the fullest link of each kind would be full, with the same mix of traffic. */
static struct ceilings measured_ceilings(const struct report *recorded, double rate)
{
	struct ceilings ceilings = { no_band, no_band, no_band, .dram_pct = NAN };

	add_dram(&ceilings, recorded->memory);
	if (!recorded->nics)
		return ceilings;
	array_each(nic, &recorded->nics->all) {
		const struct nic_figures *figures = &(*nic)->figures;
		const struct pcie_load *load = pcie_load_of(recorded, *nic);
		double passed = ratio(figures->per_s.delivered, figures->per_s.offered);
		double wire_pct =
			fmax(figures->rx_wire_pct * fmin(passed, 1), figures->tx_wire_pct);

		if (nic_has_a_wire(*nic))
			ceilings.link.low = ceilings.link.high =
				fmin(ceilings.link.low, percent(rate, wire_pct));
		if (!load)
			continue;

		struct band pcie =
			times((struct band){ load->usable_ceiling_pps, load->raw_ceiling_pps },
			      ratio(rate, load->pps));
		if (!(pcie.low >= ceilings.pcie.low))
			ceilings.pcie = pcie;
	}
	return ceilings;
}

void scaling_begin(struct report *report, const char *title)
{
	*report = (struct report){
		.run = { .target_kind = TARGET_IMPORT, .all_threads = true, .ended = true },
		.sampling.covered_pct = NAN,
		.overhead = { NAN, NAN, NAN, NAN },
	};
	report->run.command = arena_string(&report->strings, title);
}

struct scaling_run *scaling_add(struct report *report, const struct report *recorded)
{
	struct curve *curve = curve_named(report, "");
	struct throughput sums = throughput_of(recorded);
	enum rate_unit unit = sums.rx_pps > 0	     ? RATE_PACKETS
			      : sums.calls_per_s > 0 ? RATE_CALLS
						     : RATE_UNKNOWN;
	struct scaling_run *run = array_push(&curve->runs);

	curve->unit = curve->runs.count == 1 || curve->unit == unit ? unit : RATE_UNKNOWN;
	run->cores = working_cores(recorded);
	run->rate = unit == RATE_PACKETS ? sums.rx_pps : sums.calls_per_s;
	/* Without loss it may be the sender that waits, so only the run's verdict can tell. */
	run->offered = sums.lost_pps > 0 ? sums.rx_pps + sums.lost_pps : NAN;
	run->ceilings = measured_ceilings(recorded, run->rate);
	return run;
}

int scaling_end(struct report *report, struct error *err)
{
	if (curve_named(report, "")->unit == RATE_UNKNOWN) {
		error_set(
			err, EINVAL,
			"a scaling curve needs a rate of packets, or of calls, in every recording");
		error_remedy(err, "record a DPDK program, or with --nic IFACE or --call FUNCTION");
		return -EINVAL;
	}
	finish(report);
	return 0;
}
