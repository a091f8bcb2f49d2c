/* The options that say what to measure, which `record` and `top` share. */
#pragma once

#include "cli/cli.h"
#include "live/recorder.h"

enum {
	OPTION_PROBES = CLI_LONG_ONLY,
	OPTION_NO_PROBES,
	OPTION_NIC,
	OPTION_AFTER_AIM,
};

struct aim {
	struct record_request request;
	int targets;
	bool probes_chosen;
	bool is_quiet; /* record's own */
};

struct aim aim_new(void);

/* Takes -p, -C, -a, -F and the options above. */
int aim_take_option(struct aim *aim, int key, const char *value, struct error *err);

/* After the last option: makes --nic alone a target, and decides on probes. */
int aim_settle(struct aim *aim, struct error *err);

void aim_free(struct aim *aim);
