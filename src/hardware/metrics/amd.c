/* AMD's cores. Level 1 has a fifth part: the slots that went to the core's other thread. */
#include "hardware/metrics/models.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define SHARE(ops) "100 * (" ops ") / (#slots * cycles)"

static const struct event_row zen_events[] = {
	{ "cycles", "event=0x76" },
	{ "instructions", "event=0xc0" },
	{ "de_no_dispatch_per_slot.no_ops_from_frontend", "event=0x1a0,umask=0x01" },
	{ "de_no_dispatch_per_slot.backend_stalls", "event=0x1a0,umask=0x1e" },
	{ "de_no_dispatch_per_slot.smt_contention", "event=0x1a0,umask=0x60" },
	{ "de_src_op_disp.all", "event=0xaa,umask=0x07" },
	{ "ex_ret_ops", "event=0xc1" },
	{ "ex_ret_ucode_ops", "event=0x1c2" },
	{ "ex_ret_brn_misp", "event=0xc3" },
	{ "ex_no_retire.not_complete", "event=0xd6,umask=0x02" },
	{ "ex_no_retire.load_not_complete", "event=0xd6,umask=0xa2" },
	{ "ls_any_fills_from_sys.dram_io_all", "event=0x44,umask=0x48" },
	{ "ls_any_fills_from_sys.dram_io_far", "event=0x44,umask=0x40" },
	/* AMD's counters all skid. Instruction-based sampling tags one operation now and then. */
	{ "ibs_op", "cnt_ctl=0", 0, true, "ibs_op" },
	{},
};

static const struct formula_row zen_formulas[] = {
	{ "frontend_bound", SHARE("de_no_dispatch_per_slot.no_ops_from_frontend") },
	{ "bad_speculation", SHARE("de_src_op_disp.all - ex_ret_ops") },
	{ "backend_bound", SHARE("de_no_dispatch_per_slot.backend_stalls"), "ibs_op" },
	{ "retiring", SHARE("ex_ret_ops"), "ibs_op" },
	{ "smt_contention", SHARE("de_no_dispatch_per_slot.smt_contention") },
	{ "fetch_latency", SHARE("#slots * empty_fetches") },
	{ "fetch_bandwidth", "frontend_bound - fetch_latency" },
	{ "branch_mispredicts",
	  "bad_speculation * d_ratio(ex_ret_brn_misp, ex_ret_brn_misp + restarts)" },
	{ "machine_clears", "bad_speculation * d_ratio(restarts, ex_ret_brn_misp + restarts)" },
	{ "memory_bound",
	  "backend_bound * d_ratio(ex_no_retire.load_not_complete, ex_no_retire.not_complete)",
	  "ibs_op" },
	{ "core_bound", "backend_bound - memory_bound", "ibs_op" },
	{ "heavy_operations", SHARE("ex_ret_ucode_ops"), "ibs_op" },
	{ "light_operations", "retiring - heavy_operations", "ibs_op" },
	{ "own_dram_read_bytes", "64 * ls_any_fills_from_sys.dram_io_all" },
	{ "own_remote_dram_bytes", "64 * ls_any_fills_from_sys.dram_io_far" },
	{},
};

const struct layer zen = { zen_events, zen_formulas };

static const struct event_row zen4_events[] = {
	{ "de_no_dispatch_per_slot.no_ops_from_frontend:cmask=6",
	  "event=0x1a0,umask=0x01,cmask=6" },
	{ "resyncs_or_nc_redirects", "event=0x96" },
	{},
};

static const struct formula_row zen4_formulas[] = {
	{ "empty_fetches", "de_no_dispatch_per_slot.no_ops_from_frontend:cmask\\=6" },
	{ "restarts", "resyncs_or_nc_redirects" },
	{},
};

const struct layer zen4 = { zen4_events, zen4_formulas };

static const struct event_row zen5_events[] = {
	{ "de_no_dispatch_per_slot.no_ops_from_frontend:cmask=8",
	  "event=0x1a0,umask=0x01,cmask=8" },
	{ "bp_redirects.resync", "event=0x9f,umask=0x01" },
	{},
};

static const struct formula_row zen5_formulas[] = {
	{ "empty_fetches", "de_no_dispatch_per_slot.no_ops_from_frontend:cmask\\=8" },
	{ "restarts", "bp_redirects.resync" },
	{},
};

const struct layer zen5 = { zen5_events, zen5_formulas };
