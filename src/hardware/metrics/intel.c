/*
 * Intel's cores, and the kernel's own top-down events, which serve the cores that have no row.
 *
 * Down to level 2 a node is a share of the slots in which the core could have started an
 * operation. Below that it is a share of cycles, so children need not add up to their parent.
 */
#include "hardware/metrics/models.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* Between Skylake and Ice Lake the kernel changed its top-down events for a new set. */
#define HAS_SLOTS_GROUP "has_event(topdown\\-retiring)"
#define GROUP_SUM \
	"topdown\\-retiring + topdown\\-bad\\-spec + topdown\\-fe\\-bound + topdown\\-be\\-bound"
#define GROUP_SHARE(event) "100 * topdown\\-" event " / group_sum"
#define OLD_SHARE(slots) "100 * (" slots ") / topdown\\-total\\-slots"
#define OLD_FRONTEND OLD_SHARE("topdown\\-fetch\\-bubbles")
#define OLD_RETIRING OLD_SHARE("topdown\\-slots\\-retired")
#define OLD_SPECULATION                                                  \
	OLD_SHARE("topdown\\-slots\\-issued - topdown\\-slots\\-retired" \
		  " + topdown\\-recovery\\-bubbles")
#define OLD_BACKEND                                                               \
	"100 - " OLD_SHARE("topdown\\-fetch\\-bubbles + topdown\\-slots\\-issued" \
			   " + topdown\\-recovery\\-bubbles")

/* From the slots group where there is one, which cloud VMs lack, or else the second way. */
#define GROUP_OR(event, otherwise) \
	"(" GROUP_SHARE(event) " if has_event(topdown\\-" event ") else " otherwise ")"
#define SHARE(slots) "100 * (" slots ") / total_slots"
#define OF_CYCLES(cycles) "100 * (" cycles ") / cycles"

static const struct formula_row kernel_formulas[] = {
	{ "group_sum", GROUP_SUM },
	{ "frontend_bound", GROUP_OR("fe\\-bound", OLD_FRONTEND) },
	{ "bad_speculation", GROUP_OR("bad\\-spec", OLD_SPECULATION) },
	{ "backend_bound", GROUP_OR("be\\-bound", OLD_BACKEND) },
	{ "retiring", GROUP_OR("retiring", OLD_RETIRING) },
	{ "fetch_latency", GROUP_SHARE("fetch\\-lat") },
	{ "fetch_bandwidth", "max(0, frontend_bound - fetch_latency)" },
	{ "branch_mispredicts", GROUP_SHARE("br\\-mispredict") },
	{ "machine_clears", "max(0, bad_speculation - branch_mispredicts)" },
	{ "memory_bound", GROUP_SHARE("mem\\-bound") },
	{ "core_bound", "max(0, backend_bound - memory_bound)" },
	{ "heavy_operations", GROUP_SHARE("heavy\\-ops") },
	{ "light_operations", "max(0, retiring - heavy_operations)" },
	{},
};

const struct layer kernel_topdown = { NULL, kernel_formulas };

static const struct event_row common_events[] = {
	{ "cycles", "event=0x3c" },
	{ "instructions", "event=0xc0" },
	{ "ref-cycles", "event=0x00,umask=0x03" },
	{ "idq_uops_not_delivered.core", "event=0x9c,umask=0x01" },
	{ "br_misp_retired.all_branches", "event=0xc5", 0, true },
	{ "machine_clears.count", "event=0xc3,umask=0x01,cmask=1,edge=1" },
	{ "cycle_activity.stalls_total", "event=0xa3,umask=0x04,cmask=4" },
	{ "cycle_activity.stalls_l1d_miss", "event=0xa3,umask=0x0c,cmask=12", LOW_FOUR },
	{ "cycle_activity.stalls_l2_miss", "event=0xa3,umask=0x05,cmask=5", LOW_FOUR },
	{ "cycle_activity.stalls_l3_miss", "event=0xa3,umask=0x06,cmask=6", LOW_FOUR },
	{ "exe_activity.1_ports_util", "event=0xa6,umask=0x02" },
	{ "exe_activity.2_ports_util", "event=0xa6,umask=0x04" },
	{ "exe_activity.bound_on_stores", "event=0xa6,umask=0x40,cmask=2" },
	{ "mem_load_retired.l1_hit", "event=0xd1,umask=0x01", LOW_FOUR, true },
	{ "mem_load_retired.l2_hit", "event=0xd1,umask=0x02", LOW_FOUR, true },
	{ "mem_load_retired.l3_hit", "event=0xd1,umask=0x04", LOW_FOUR, true },
	{ "mem_load_retired.l1_miss", "event=0xd1,umask=0x08", LOW_FOUR, true },
	{ "mem_load_retired.l3_miss", "event=0xd1,umask=0x20", LOW_FOUR, true },
	{ "mem_load_retired.fb_hit", "event=0xd1,umask=0x40", LOW_FOUR, true },
	{ "mem_inst_retired.all_stores", "event=0xd0,umask=0x82", LOW_FOUR, true },
	{ "mem_trans_retired.load_latency_gt_32", "event=0xcd,umask=0x01,ldlat=32", 0, true },
	{ "offcore_requests_outstanding.all_data_rd:cmask=4", "event=0x60,umask=0x08,cmask=4",
	  LOW_FOUR },
	{ "offcore_requests_outstanding.cycles_with_data_rd", "event=0x60,umask=0x08,cmask=1",
	  LOW_FOUR },
	{ "frontend_retired.latency_ge_2_bubbles_ge_1", "event=0xc6,umask=0x01,frontend=0x100206",
	  0, true },
	{},
};

/* As on Skylake and Ice Lake, which have to estimate what later cores count. */
static const struct formula_row common_formulas[] = {
	{ "frontend_bound", NULL, "frontend_retired.latency_ge_4" },
	{ "bad_speculation", NULL, "br_misp_retired.all_branches" },
	{ "retiring", NULL, "inst_retired.prec_dist" },
	{ "fetch_latency", NULL, "frontend_retired.latency_ge_16" },
	{ "fetch_bandwidth", "max(0, frontend_bound - fetch_latency)",
	  "frontend_retired.latency_ge_2_bubbles_ge_1" },
	{ "branch_mispredicts",
	  "bad_speculation * d_ratio(br_misp_retired.all_branches,"
	  " br_misp_retired.all_branches + machine_clears.count)",
	  "br_misp_retired.all_branches" },
	{ "machine_clears", "max(0, bad_speculation - branch_mispredicts)" },
	{ "memory_bound",
	  "backend_bound * (cycle_activity.stalls_mem_any + exe_activity.bound_on_stores)"
	  " / (cycle_activity.stalls_total + exe_activity.1_ports_util"
	  " + retiring / 100 * exe_activity.2_ports_util + exe_activity.bound_on_stores)" },
	{ "core_bound", "max(0, backend_bound - memory_bound)" },
	{ "light_operations", "max(0, retiring - heavy_operations)", "inst_retired.prec_dist" },
	{ "l1_bound",
	  OF_CYCLES("max(0, cycle_activity.stalls_mem_any - cycle_activity.stalls_l1d_miss)"),
	  "mem_load_retired.l1_hit" },
	/* Stalls that look like L2's are put down to DRAM as far as the fill buffers were full. */
	{ "l2_stalls",
	  OF_CYCLES("cycle_activity.stalls_l1d_miss - cycle_activity.stalls_l2_miss") },
	{ "l2_hits", "mem_load_retired.l2_hit"
		     " * (1 + d_ratio(mem_load_retired.fb_hit, mem_load_retired.l1_miss))" },
	{ "l2_bound", "l2_stalls * d_ratio(l2_hits, l2_hits + fill_buffers_full)",
	  "mem_load_retired.l2_hit" },
	{ "l3_bound", OF_CYCLES("cycle_activity.stalls_l2_miss - cycle_activity.stalls_l3_miss"),
	  "mem_load_retired.l3_hit" },
	{ "dram_bound", OF_CYCLES("cycle_activity.stalls_l3_miss") " + l2_stalls - l2_bound",
	  "mem_load_retired.l3_miss" },
	{ "store_bound", OF_CYCLES("exe_activity.bound_on_stores"), "mem_inst_retired.all_stores" },
	{ "many_reads", "offcore_requests_outstanding.all_data_rd:cmask\\=4" },
	{ "mem_bandwidth", OF_CYCLES("min(cycles, many_reads)"), "mem_load_retired.l3_miss" },
	{ "any_reads", "offcore_requests_outstanding.cycles_with_data_rd" },
	{ "mem_latency", OF_CYCLES("min(cycles, any_reads)") " - mem_bandwidth",
	  "mem_load_retired.l3_miss" },
	{},
};

const struct layer intel_common = { common_events, common_formulas };

static const struct event_row skylake_events[] = {
	{ "cpu_clk_unhalted.thread_any", "event=0x3c,any=1" },
	{ "cpu_clk_unhalted.ref_xclk", "event=0x3c,umask=0x01" },
	{ "cpu_clk_unhalted.one_thread_active", "event=0x3c,umask=0x02" },
	{ "idq_uops_not_delivered.cycles_0_uops_deliv.core", "event=0x9c,umask=0x01,cmask=4" },
	{ "uops_issued.any", "event=0x0e,umask=0x01" },
	{ "uops_retired.retire_slots", "event=0xc2,umask=0x02" },
	{ "uops_retired.macro_fused", "event=0xc2,umask=0x04" },
	{ "int_misc.recovery_cycles", "event=0x0d,umask=0x01" },
	{ "int_misc.recovery_cycles_any", "event=0x0d,umask=0x01,any=1" },
	{ "br_misp_retired.all_branches", "event=0xc5" },
	{ "br_misp_retired.all_branches_pebs", "event=0xc5,umask=0x04", LOW_FOUR, true },
	{ "cycle_activity.stalls_mem_any", "event=0xa3,umask=0x14,cmask=20", LOW_FOUR },
	{ "exe_activity.bound_on_stores", "event=0xa6,umask=0x40" },
	{ "l1d_pend_miss.fb_full:cmask=1", "event=0x48,umask=0x02,cmask=1" },
	{ "inst_retired.prec_dist", "event=0xc0,umask=0x01", 0x02, true },
	{ "frontend_retired.latency_ge_4", "event=0xc6,umask=0x01,frontend=0x400406", LOW_FOUR,
	  true },
	{ "frontend_retired.latency_ge_16", "event=0xc6,umask=0x01,frontend=0x401006", LOW_FOUR,
	  true },
	{ "mem_load_l3_hit_retired.xsnp_hitm", "event=0xd2,umask=0x04", LOW_FOUR, true },
	{},
};

/* `perf stat --topdown` once counted the kernel's events here, in place of Intel's. */
#define OR_OLD(old) " if uses_own_events else " old

/*
 * Two threads share Skylake's slots, and it cannot count one thread's part. Whole cores are
 * counted with the `any` bit. A thread alone gets half the slots while its sibling runs, and all
 * of them for the rest of the time.
 */
static const struct formula_row skylake_formulas[] = {
	{ "uses_own_events",
	  "has_event(uops_issued.any) | (has_event(topdown\\-total\\-slots) ^ 1)" },
	{ "counts_cores", "has_event(cpu_clk_unhalted.thread_any)"
			  " & (#core_wide | (has_event(cpu_clk_unhalted.one_thread_active) ^ 1))" },
	{ "shared_cycles",
	  "cpu_clk_unhalted.thread_any / 2 if counts_cores else"
	  " cycles / 2 * (1 + cpu_clk_unhalted.one_thread_active / cpu_clk_unhalted.ref_xclk)" },
	{ "total_slots", "4 * (shared_cycles if #smt_on else cycles)" },
	{ "recovery_slots", "4 * (int_misc.recovery_cycles_any / 2"
			    " if #smt_on & has_event(int_misc.recovery_cycles_any)"
			    " else int_misc.recovery_cycles)" },
	{ "frontend_bound", SHARE("idq_uops_not_delivered.core") OR_OLD(OLD_FRONTEND) },
	{ "bad_speculation",
	  SHARE("uops_issued.any - uops_retired.retire_slots + recovery_slots")
		  OR_OLD(OLD_SPECULATION),
	  "br_misp_retired.all_branches_pebs" },
	{ "backend_bound",
	  "100 - " SHARE("idq_uops_not_delivered.core + uops_issued.any + recovery_slots")
		  OR_OLD(OLD_BACKEND) },
	{ "retiring", SHARE("uops_retired.retire_slots") OR_OLD(OLD_RETIRING) },
	{ "fetch_latency", SHARE("4 * idq_uops_not_delivered.cycles_0_uops_deliv.core") },
	{ "branch_mispredicts", NULL, "br_misp_retired.all_branches_pebs" },
	{ "heavy_operations",
	  SHARE("uops_retired.retire_slots + uops_retired.macro_fused - instructions") },
	{ "fill_buffers_full", "l1d_pend_miss.fb_full:cmask\\=1" },
	{},
};

const struct layer skylake = { skylake_events, skylake_formulas };

#define REMOTE_HITM                                                                             \
	{                                                                                       \
		"mem_load_l3_miss_retired.remote_hitm", "event=0xd3,umask=0x04", LOW_FOUR, true \
	}
#define OFFCORE(name, event, response)                                                         \
	{                                                                                      \
		"ocr.reads_to_core." name, "event=" event ",umask=0x01,offcore_rsp=" response, \
			LOW_FOUR                                                               \
	}
#define OWN_DRAM                                                     \
	{                                                            \
		"own_dram_read_bytes", "64 * ocr.reads_to_core.dram" \
	}
#define OWN_REMOTE_DRAM                                                       \
	{                                                                     \
		"own_remote_dram_bytes", "64 * ocr.reads_to_core.remote_dram" \
	}

static const struct formula_row server_formulas[] = { OWN_DRAM, OWN_REMOTE_DRAM, {} };

/* Intel names no such events here: these join its ALL_DATA_RD and ALL_RFO, to save counters. */
static const struct event_row skylake_server_events[] = {
	OFFCORE("dram", "0xb7", "0x63f8005b3"),
	OFFCORE("remote_dram", "0xb7", "0x63b8005b3"),
	REMOTE_HITM,
	{},
};

const struct layer skylake_server = { skylake_server_events, server_formulas };

static const struct event_row slots_events[] = {
	{ "slots", "event=0x00,umask=0x04" },
	{ "topdown-retiring", "event=0x00,umask=0x80" },
	{ "topdown-bad-spec", "event=0x00,umask=0x81" },
	{ "topdown-fe-bound", "event=0x00,umask=0x82" },
	{ "topdown-be-bound", "event=0x00,umask=0x83" },
	{ "topdown.slots_p", "event=0xa4,umask=0x01" },
	{ "topdown.backend_bound_slots", "event=0xa4,umask=0x02" },
	{ "uops_retired.slots", "event=0xc2,umask=0x02" },
	{ "inst_retired.prec_dist", "event=0x00,umask=0x01", 0, true },
	{ "mem_load_l3_hit_retired.xsnp_fwd", "event=0xd2,umask=0x04", LOW_FOUR, true },
	{},
};

/* A correction that was not counted is left out, as in the figures that perf prints. */
static const struct formula_row slots_formulas[] = {
	{ "group_sum", GROUP_SUM },
	{ "total_slots", "(slots if has_event(slots) else group_sum) if " HAS_SLOTS_GROUP
			 " else topdown.slots_p" },
	{ "dropped", SHARE("int_misc.uop_dropping") " if has_event(int_misc.uop_dropping) else 0" },
	{ "frontend_bound",
	  GROUP_OR("fe\\-bound", SHARE("idq_uops_not_delivered.core")) " - dropped" },
	{ "bad_speculation", "max(0, 100 - frontend_bound - backend_bound - retiring)" },
	{ "backend_bound", GROUP_OR("be\\-bound", SHARE("topdown.backend_bound_slots")) },
	{ "retiring", GROUP_OR("retiring", SHARE("uops_retired.slots")) },
	{ "empty_fetches", SHARE("#slots * idq_uops_not_delivered.cycles_0_uops_deliv.core") },
	{},
};

const struct layer slots_group = { slots_events, slots_formulas };

static const struct event_row ice_lake_events[] = {
	{ "int_misc.uop_dropping", "event=0x0d,umask=0x10" },
	{ "int_misc.clears_count", "event=0x0d,umask=0x01,cmask=1,edge=1" },
	{ "idq_uops_not_delivered.cycles_0_uops_deliv.core", "event=0x9c,umask=0x01,cmask=5" },
	{ "cycle_activity.stalls_mem_any", "event=0xa3,umask=0x14,cmask=20" },
	{ "l1d_pend_miss.fb_full_periods", "event=0x48,umask=0x02,cmask=1,edge=1", LOW_FOUR },
	{ "uops_issued.any", "event=0x0e,umask=0x01" },
	{ "uops_decoded.dec0", "event=0x56,umask=0x01", LOW_FOUR },
	{ "uops_decoded.dec0:cmask=1", "event=0x56,umask=0x01,cmask=1", LOW_FOUR },
	{ "idq.ms_uops", "event=0x79,umask=0x30", LOW_FOUR },
	{ "idq.mite_uops", "event=0x79,umask=0x04", LOW_FOUR },
	{ "frontend_retired.latency_ge_4", "event=0xc6,umask=0x01,frontend=0x500406", 0, true },
	{ "frontend_retired.latency_ge_16", "event=0xc6,umask=0x01,frontend=0x501006", 0, true },
	{},
};

static const struct formula_row ice_lake_formulas[] = {
	{ "cleared",
	  SHARE("5 * int_misc.clears_count") " if has_event(int_misc.clears_count) else 0" },
	{ "backend_bound",
	  GROUP_SHARE("be\\-bound") " + cleared if " HAS_SLOTS_GROUP
				    " else " SHARE("topdown.backend_bound_slots") },
	{ "fetch_latency", "empty_fetches - dropped" },
	{ "microcode", SHARE("uops_retired.slots / uops_issued.any * idq.ms_uops") },
	{ "heavy_operations", "microcode + retiring * d_ratio(uops_decoded.dec0"
			      " - uops_decoded.dec0:cmask\\=1, idq.mite_uops)" },
	{ "fill_buffers_full", "l1d_pend_miss.fb_full_periods" },
	{},
};

const struct layer ice_lake = { ice_lake_events, ice_lake_formulas };

/* Likewise, this joins the events for demand reads, RFOs and each kind of prefetch. */
static const struct event_row ice_lake_client_events[] = {
	OFFCORE("dram", "0xb7", "0x184000437"),
	{},
};

static const struct formula_row client_formulas[] = { OWN_DRAM, {} };

const struct layer ice_lake_client = { ice_lake_client_events, client_formulas };

static const struct event_row ice_lake_server_events[] = {
	OFFCORE("dram", "0xb7", "0x73c000477"),
	OFFCORE("remote_dram", "0xb7", "0x730000477"),
	REMOTE_HITM,
	{},
};

const struct layer ice_lake_server = { ice_lake_server_events, server_formulas };

static const struct event_row sapphire_rapids_events[] = {
	{ "topdown-heavy-ops", "event=0x00,umask=0x84" },
	{ "topdown-br-mispredict", "event=0x00,umask=0x85" },
	{ "topdown-fetch-lat", "event=0x00,umask=0x86" },
	{ "topdown-mem-bound", "event=0x00,umask=0x87" },
	{ "topdown.br_mispredict_slots", "event=0xa4,umask=0x08", 0x01 },
	{ "topdown.memory_bound_slots", "event=0xa4,umask=0x10" },
	{ "uops_retired.heavy", "event=0xc2,umask=0x01" },
	{ "int_misc.uop_dropping", "event=0xad,umask=0x10" },
	{ "idq_uops_not_delivered.cycles_0_uops_deliv.core", "event=0x9c,umask=0x01,cmask=6" },
	{ "exe_activity.bound_on_loads", "event=0xa6,umask=0x21,cmask=5" },
	{ "memory_activity.stalls_l1d_miss", "event=0x47,umask=0x03,cmask=3", LOW_FOUR },
	{ "memory_activity.stalls_l2_miss", "event=0x47,umask=0x05,cmask=5", LOW_FOUR },
	{ "memory_activity.stalls_l3_miss", "event=0x47,umask=0x09,cmask=9", LOW_FOUR },
	{ "offcore_requests_outstanding.all_data_rd:cmask=4" },
	{ "offcore_requests_outstanding.all_data_rd:cmask=12", "event=0x20,umask=0x08,cmask=12",
	  LOW_FOUR },
	{ "offcore_requests_outstanding.cycles_with_data_rd", "event=0x20,umask=0x08,cmask=1",
	  LOW_FOUR },
	{ "mem_trans_retired.load_latency_gt_32", "event=0xcd,umask=0x01,ldlat=32", 0xfe, true },
	{ "frontend_retired.latency_ge_4", "event=0xc6,umask=0x01,frontend=0x600406", 0, true },
	{ "frontend_retired.latency_ge_16", "event=0xc6,umask=0x01,frontend=0x601006", 0, true },
	OFFCORE("dram", "0x2a", "0x73c004477"),
	OFFCORE("remote_dram", "0x2a", "0x730004477"),
	REMOTE_HITM,
	{},
};

static const struct formula_row sapphire_rapids_formulas[] = {
	{ "fetch_latency", GROUP_OR("fetch\\-lat", "empty_fetches") " - dropped" },
	{ "branch_mispredicts", GROUP_OR("br\\-mispredict", SHARE("topdown.br_mispredict_slots")) },
	{ "memory_bound", GROUP_OR("mem\\-bound", SHARE("topdown.memory_bound_slots")) },
	{ "heavy_operations", GROUP_OR("heavy\\-ops", SHARE("uops_retired.heavy")) },
	{ "l1_bound",
	  OF_CYCLES("max(0, exe_activity.bound_on_loads - memory_activity.stalls_l1d_miss)") },
	{ "l2_bound",
	  OF_CYCLES("memory_activity.stalls_l1d_miss - memory_activity.stalls_l2_miss") },
	{ "l3_bound",
	  OF_CYCLES("memory_activity.stalls_l2_miss - memory_activity.stalls_l3_miss") },
	{ "dram_bound", OF_CYCLES("memory_activity.stalls_l3_miss") },
	{ "many_reads", "offcore_requests_outstanding.all_data_rd:cmask\\=12" },
	OWN_DRAM,
	OWN_REMOTE_DRAM,
	{},
};

const struct layer sapphire_rapids = { sapphire_rapids_events, sapphire_rapids_formulas };

static const struct event_row granite_rapids_events[] = {
	{ "offcore_requests_outstanding.all_data_rd:cmask=12" },
	{ "offcore_requests_outstanding.data_rd:cmask=12", "event=0x20,umask=0x08,cmask=12",
	  LOW_FOUR },
	{ "frontend_retired.latency_ge_4", "event=0xc6,umask=0x03,frontend=0x600406", 0, true },
	{ "frontend_retired.latency_ge_16", "event=0xc6,umask=0x03,frontend=0x601006", 0, true },
	{ "frontend_retired.latency_ge_2_bubbles_ge_1", "event=0xc6,umask=0x03,frontend=0x100206",
	  0, true },
	{},
};

static const struct formula_row granite_rapids_formulas[] = {
	{ "many_reads", "offcore_requests_outstanding.data_rd:cmask\\=12" },
	{},
};

const struct layer granite_rapids = { granite_rapids_events, granite_rapids_formulas };
