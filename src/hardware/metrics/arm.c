/* Arm's cores. None has a level 2, and without slot events there is only half of level 1. */
#include "hardware/metrics/models.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* The kernel lists these under both names, on the cores that have them. */
#define STALLED(end)                                                             \
	"100 * (stalled\\-cycles\\-" end " if has_event(stalled\\-cycles\\-" end \
	") & (has_event(stall_" end ") ^ 1) else stall_" end ") / cycles"

static const struct formula_row stall_formulas[] = {
	{ "frontend_bound", STALLED("frontend") },
	{ "backend_bound", STALLED("backend") },
	{},
};

const struct layer arm_stalls = { NULL, stall_formulas };

static const struct event_row neoverse_events[] = {
	{ "cycles", "event=0x11" },	   { "instructions", "event=0x08" },
	{ "br_mis_pred", "event=0x10" },   { "stall_frontend", "event=0x23" },
	{ "stall_backend", "event=0x24" }, {},
};

const struct layer neoverse = { neoverse_events, NULL };

static const struct event_row slot_events[] = {
	{ "op_retired", "event=0x3a" },		{ "op_spec", "event=0x3b" },
	{ "stall_slot_backend", "event=0x3d" }, { "stall_slot_frontend", "event=0x3e" },
	{ "stall_slot", "event=0x3f" },		{},
};

#define SHARE(slots) "100 * (" slots ") / (#slots * cycles)"

/* A mispredict stalls the core for four cycles, which move from the stalls to bad speculation. */
static const struct formula_row slot_formulas[] = {
	{ "overcount", "0" },
	{ "frontend_penalty", "1" },
	{ "mispredicts", "100 * br_mis_pred / cycles if has_event(br_mis_pred) else 0" },
	{ "used", "100 - " SHARE("stall_slot - overcount") },
	{ "frontend_bound",
	  SHARE("stall_slot_frontend - overcount") " - frontend_penalty * mispredicts" },
	{ "bad_speculation", "used - retiring + 4 * mispredicts" },
	{ "backend_bound", SHARE("stall_slot_backend") " - 3 * mispredicts" },
	{ "retiring", "used * op_retired / op_spec" },
	{},
};

const struct layer neoverse_slots = { slot_events, slot_formulas };

/* An erratum adds one stalled slot to every cycle. */
static const struct formula_row n2_early_formulas[] = { { "overcount", "cycles" }, {} };

const struct layer neoverse_n2_early = { NULL, n2_early_formulas };

static const struct formula_row v1_formulas[] = {
	{ "frontend_penalty", "4" },
	{ "backend_bound", SHARE("stall_slot_backend") },
	{},
};

const struct layer neoverse_v1 = { NULL, v1_formulas };
