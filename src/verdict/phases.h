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
