/* The list of DPDK programs that `check` takes: report->processes, each with a dpdk_program. */
#pragma once

#include <inttypes.h>
#include <stdio.h>

#include "analyze/report.h"

static inline bool census_was_taken(const struct report *report)
{
	return report_setting(report, SETTING_CENSUS);
}

static inline bool census_is_whole(const struct report *report)
{
	return strcmp(report_setting(report, SETTING_CENSUS), CENSUS_OF_MACHINE) == 0;
}

struct census_command {
	char text[48];
};

/* What watches the program. A secondary comes with its primary, which has the ports' counters. */
static inline struct census_command census_command(const char *verb,
						   const struct dpdk_program *program)
{
	struct census_command command;

	snprintf(command.text, sizeof(command.text), "whystall %s -p %" PRIu64, verb,
		 program->primary_pid ?: program->pid);
	return command;
}
