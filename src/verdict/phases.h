/* A verdict for each phase, and the run's own amended where its averages hide one. */
#pragma once

#include "analyze/phases/phases.h"
#include "analyze/throughput.h"
#include "verdict/verdict.h"

struct judged_phase {
	struct phase phase;
	struct throughput figures;
	struct finding verdict; /* without its evidence */
};

/* As verdict_reach(). If the report has phases, this reads the range of each again. */
void verdict_reach_by_phase(struct verdict *verdict, const struct report *report,
			    const struct report_origin *origin);

/* Judges the selection's phases in a thread of its own, while the caller builds its report. */
struct early_phases *early_phases_begin(const struct reader *reader,
					const struct selection *selection);

/* Gives what verdict_reach_by_phase() gives, and frees `early`, which may be NULL. */
void verdict_reach_with_early(struct verdict *verdict, const struct report *report,
			      const struct report_origin *origin, struct early_phases *early);
