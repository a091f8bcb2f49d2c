/* The evaluator, the names of events, and the variants of the built-in formulas. */
#include <math.h>

#include "hardware/metrics/expression.h"
#include "hardware/metrics/models.h"
#include "unit.h"

struct count {
	const char *event;
	double value;
};

#define COUNTS(...) ((struct count[]){ __VA_ARGS__, { NULL, 0 } })
#define assert_near(value, expected) assert_true(fabs((value) - (expected)) < 1e-6)

static double count_of(void *counts, const char *event)
{
	for (const struct count *count = counts; count->event; count++)
		if (strcmp(count->event, event) == 0)
			return count->value;
	return NAN;
}

static bool is_counted(void *counts, const char *event)
{
	return !isnan(count_of(counts, event));
}

static bool can_count_all(void *context, const char *event)
{
	(void)context;
	(void)event;
	return true;
}

static struct metric_inputs inputs_of(struct count *counts, bool smt_on)
{
	return (struct metric_inputs){
		{ smt_on, false, 8, 4, 1, 10, 2e9, NAN }, is_counted, count_of, counts
	};
}

static const struct metric *add(struct catalog *catalog, const char *formula)
{
	struct error err;

	assert_int_equal(catalog_add_metric(catalog,
					    &(struct metric){ .name = "m", .formula = formula },
					    &err),
			 0);
	return catalog_metric(catalog, "m");
}

static double evaluate(const char *formula)
{
	struct catalog *catalog = catalog_new("icx");
	struct metric_inputs inputs = inputs_of(COUNTS({ "a", 6 }, { "b-c", 3 }), true);
	double value = metric_value(catalog, add(catalog, formula), &inputs);

	catalog_free(catalog);
	return value;
}

static double node(const char *cpu, const char *name, struct count *counts, bool smt_on)
{
	struct catalog *catalog = catalog_new(cpu);
	struct metric_inputs inputs = inputs_of(counts, smt_on);
	double value = metric_value(catalog, catalog_metric(catalog, name), &inputs);

	catalog_free(catalog);
	return value;
}

TEST(operators_bind_as_in_perf)
{
	static const struct count cases[] = {
		{ "1 + 2 * 3 - 4 / 2", 5 },
		{ "10 - 3 - 2", 5 },
		{ "-a * -2 + 1e1 + .5", 22.5 },
		{ "7 % 4", 3 },
		{ "A / b\\-c", 2 },
		{ "1 | 1 ^ 1", 1 },
		{ "1 ^ 1 & 0", 1 },
		{ "2 < 3 & 5 > 4 + 0", 1 },
		{ "(a >= 6) + (a > = 7) + (a <= 6)", 2 },
		{ "1 if 0 else 2 if 0 else 3", 3 },
		{ "min(a, 2) + max(a, 7 if #SMT_on else 9)", 9 },
		{ "d_ratio(a, 0)", 0 },
		{ "#slots * #num_cores + source_count(UNC_CHA_CLOCKTICKS)", 30 },
		{ "has_event(a) + has_event(lost)", 1 },
		{ "lost | 1", 1 },
		{ "lost & 0", 0 },
	};

	for (size_t i = 0; i < LENGTH(cases); i++)
		assert_near(evaluate(cases[i].event), cases[i].value);
}

TEST(unknown_is_never_zero)
{
	static const char *const formulas[] = {
		"a / 0",
		"0 * lost",
		"max(0, lost)",
		"d_ratio(lost, 0)",
		"1 if lost else 1",
		"lost > 1",
		"a / duration_time",
		"1e300 * 1e300",
		"a % 0",
	};

	for (size_t i = 0; i < LENGTH(formulas); i++)
		assert_true(isnan(evaluate(formulas[i])));
}

TEST(only_the_chosen_branch_needs_events)
{
	struct catalog *catalog = catalog_new(NULL);
	struct metric_inputs inputs = inputs_of(COUNTS({ "a", 1 }), false);
	event_names events = {};

	metric_events(catalog,
		      add(catalog, "(no if #smt_on & nor > 1 else a) + (no if has_event(no) else a)"
				   " + (b if a > 0 else c)"),
		      &inputs, &events);
	assert_int_equal(events.count, 3);
	assert_string_equal(events.items[0], "a");
	assert_string_equal(events.items[1], "b");
	assert_string_equal(events.items[2], "c");
	array_free(&events);
	catalog_free(catalog);
}

static void assert_refused(struct catalog *catalog, struct metric metric, const char *words)
{
	struct error err;

	assert_true(catalog_add_metric(catalog, &metric, &err) < 0);
	assert_non_null(strstr(err.message, words));
}

static void assert_repeats_refused(struct catalog *catalog, const char *piece, size_t bytes,
				   const char *words)
{
	char *formula = alloc_zeroed(bytes + 1, 1);

	for (size_t i = 0; i < bytes; i++)
		formula[i] = piece[i % strlen(piece)];
	assert_refused(catalog, (struct metric){ .name = "m", .formula = formula }, words);
	free(formula);
}

TEST(faulty_formulas_are_refused)
{
	static const char *const cases[][2] = {
		{ "", "the formula ends" },	 { "(1", "expected ')'" },
		{ "min(1)", "expected ','" },	 { "1 if 2", "expected 'else'" },
		{ "#moons", "a known literal" }, { "1 $ 2", "an operator at '$ 2'" },
	};
	struct catalog *catalog = catalog_new(NULL);

	for (size_t i = 0; i < LENGTH(cases); i++)
		assert_refused(catalog, (struct metric){ .name = "m", .formula = cases[i][0] },
			       cases[i][1]);
	assert_repeats_refused(catalog, "(", 100000, "nested");
	assert_repeats_refused(catalog, "1+", 100001, "nested");
	assert_repeats_refused(catalog, "1 if 1 else ", 100000, "nested");
	assert_repeats_refused(catalog, " ", EXPRESSION_MAX_BYTES + 1, "longer");
	assert_null(catalog_metric(catalog, "m"));
	catalog_free(catalog);
}

TEST(a_recordings_nodes_cannot_make_a_loop)
{
	struct catalog *catalog = catalog_new("icx");
	struct metric child = { .name = "x", .formula = "y", .parent = "y", .level = 4 };
	struct metric parent = { .name = "y", .formula = "x", .parent = "x", .level = 5 };
	struct error err;
	size_t at = 0;

	assert_int_equal(catalog_add_metric(catalog, &child, &err), 0);
	assert_refused(catalog, parent, "does not fit");
	parent.parent = "core_bound";
	parent.level = 3;
	assert_int_equal(catalog_add_metric(catalog, &parent, &err), 0);
	while (strcmp(catalog_metric_at(catalog, at)->name, "y") != 0)
		assert_string_not_equal(catalog_metric_at(catalog, at++)->name, "x");
	assert_refused(catalog, (struct metric){ .name = "z", .formula = "1", .level = 99 },
		       "does not fit");
	catalog_free(catalog);
}

TEST(ids_find_their_model)
{
	static const char *const cases[][2] = {
		{ "GenuineIntel-6-9E-A", "skl" },
		{ "GenuineIntel-6-55-4", "skx" },
		{ "GenuineIntel-6-55", "skx" },
		{ "GenuineIntel-6-55-B", "clx" },
		{ "genuineintel-6-6a", "icx" },
		{ "GenuineIntel-6-AE-0", "gnr" },
		{ "GenuineIntel-6-97-2", "" },
		{ "GenuineIntel-6-8", "" },
		{ "AuthenticAMD-25-1-1", "" },
		{ "AuthenticAMD-25-21-0", "" },
		{ "AuthenticAMD-25-50", "" },
		{ "AuthenticAMD-25-A0-2", "zen4" },
		{ "AuthenticAMD-26", "zen5" },
		{ "AuthenticAMD-26-44-0", "zen5" },
		{ "0x410fd492", "n2-early" },
		{ "0x00000000410fd493", "n2" },
		{ "0x411fd490", "n2" },
		{ "0x414fd0c1", "n1" },
		{ "0x410fd080", "" },
		{ "", "" },
	};

	for (size_t i = 0; i < LENGTH(cases); i++) {
		const struct cpu_model *model = cpu_model_find(cases[i][0]);

		assert_string_equal(model ? model->code : "", cases[i][1]);
	}
}

TEST(patterns_that_could_explode_match_nothing)
{
	static const char *const wild[] = { "a-1++", "(a|-|1)*", "(^|$)a-1", "a-1{1}" };

	assert_true(cpu_id_matches("a-1", "a-[[:xdigit:]]+"));
	assert_true(cpu_id_matches("a-1", "[^b](-.*)?$"));
	for (size_t i = 0; i < LENGTH(wild); i++)
		assert_false(cpu_id_matches("a-1", wild[i]));
}

TEST(spellings_share_one_name)
{
	static const char *const cases[][3] = {
		{ "spr", "CPU_CLK_UNHALTED.THREAD", "cycles" },
		{ "spr", "cpu_core/TOPDOWN.SLOTS/", "slots" },
		{ "spr", "r10ad", "int_misc.uop_dropping" },
		{ "spr", "r8400", "topdown-heavy-ops" },
		{ "icx", "r10ad", "r10ad" },
		{ "icx", "cpu/event=0xd,umask=0x1,edge=1,cmask=1/", "int_misc.clears_count" },
		{ "icx", "cpu/UOPS_DECODED.DEC0,cmask=1/", "uops_decoded.dec0:cmask=1" },
		{ "icx", "X.Y:e1:c2:SUP", "x.y:cmask=2:edge=1:k" },
		{ "icx", "cha@UNC_CHA_X.Y,config1=0x10@", "unc_cha_x.y:config1=0x10" },
		{ "icx", "uncore_imc_0/cas_count_read/", "uncore_imc_0/cas_count_read/" },
		{ "icx", "sched:sched_switch", "sched:sched_switch" },
		{ "zen4", "r100001ea0", "de_no_dispatch_per_slot.backend_stalls" },
		{ "zen4", "ls_not_halted_cyc", "cycles" },
		{ "n2", "armv8_pmuv3_0/inst_retired/", "instructions" },
		{ "n2", "r3f", "stall_slot" },
	};

	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct catalog *catalog = catalog_new(cases[i][0]);

		assert_string_equal(catalog_event_name(catalog, cases[i][1]), cases[i][2]);
		assert_string_equal(catalog_event_name(catalog, cases[i][2]), cases[i][2]);
		catalog_free(catalog);
	}
}

static void assert_countable(struct catalog *catalog, const struct metric *metric)
{
	const struct metric_inputs inputs = { .facts.smt_on = true, .has_event = can_count_all };
	event_names events = {};

	metric_events(catalog, metric, &inputs, &events);
	assert_true(events.count > 0);
	array_each(name, &events)
		assert_true(catalog_event(catalog, *name) || !strpbrk(*name, "._"));
	array_free(&events);
}

TEST(every_built_in_metric_is_complete)
{
	const struct metric *metric;

	for (size_t i = 0; cpu_model_at(i); i++) {
		struct catalog *catalog = catalog_new(cpu_model_at(i)->code);

		assert_string_equal(catalog_model(catalog)->code, cpu_model_at(i)->code);
		for (size_t at = 0; (metric = catalog_metric_at(catalog, at)); at++) {
			assert_countable(catalog, metric);
			if (metric->parent)
				assert_int_equal(catalog_metric(catalog, metric->parent)->level + 1,
						 metric->level);
			if (metric->sample_event)
				assert_true(catalog_event(catalog, metric->sample_event)->precise);
		}
		catalog_free(catalog);
	}
}

#define SLOTS_GROUP                                                                  \
	{ "slots", 1000 }, { "topdown-retiring", 300 }, { "topdown-bad-spec", 100 }, \
		{ "topdown-fe-bound", 200 },                                         \
	{                                                                            \
		"topdown-be-bound", 400                                              \
	}

TEST(corrections_apply_only_if_they_were_counted)
{
	struct count *plain = COUNTS(SLOTS_GROUP);
	struct count *corrected = COUNTS(SLOTS_GROUP, { "int_misc.uop_dropping", 20 },
					 { "int_misc.clears_count", 2 });

	assert_near(node("icx", "frontend_bound", plain, false), 20);
	assert_near(node("icx", "frontend_bound", corrected, false), 18);
	assert_near(node("icx", "backend_bound", corrected, false), 41);
	assert_near(node("icx", "bad_speculation", corrected, false), 11);
	assert_near(node(NULL, "frontend_bound", corrected, false), 20);
	assert_true(isnan(node("spr", "memory_bound", plain, false)));
	assert_near(node("n2-early", "TMA_Frontend_Bound",
			 COUNTS({ "cycles", 100 }, { "stall_slot_frontend", 250 }), false),
		    30);
}

TEST(a_cloud_vm_does_without_the_slots_group)
{
	struct count *counts =
		COUNTS({ "topdown.slots_p", 1000 }, { "idq_uops_not_delivered.core", 210 },
		       { "int_misc.uop_dropping", 10 }, { "topdown.backend_bound_slots", 450 },
		       { "uops_retired.slots", 300 }, { "topdown.memory_bound_slots", 350 });

	assert_near(node("icx", "frontend_bound", counts, false), 20);
	assert_near(node("icx", "bad_speculation", counts, false), 5);
	assert_near(node("spr", "core_bound", counts, false), 10);
}

TEST(skylake_shares_its_slots_by_what_was_counted)
{
	struct count *thread = COUNTS({ "cycles", 100 }, { "uops_retired.retire_slots", 150 },
				      { "cpu_clk_unhalted.one_thread_active", 5 },
				      { "cpu_clk_unhalted.ref_xclk", 10 });
	struct count *core = COUNTS({ "cpu_clk_unhalted.thread_any", 100 },
				    { "uops_retired.retire_slots", 150 });
	struct count *kernels =
		COUNTS({ "topdown-total-slots", 400 }, { "topdown-slots-retired", 100 });

	assert_near(node("skx", "retiring", thread, false), 37.5);
	assert_near(node("skx", "retiring", thread, true), 50);
	assert_near(node("skx", "retiring", core, true), 75);
	assert_near(node("skx", "retiring", kernels, true), 25);
	assert_near(node(NULL, "retiring", kernels, true), 25);
}

TEST(a_node_matters_only_under_a_parent_that_does)
{
	struct catalog *catalog = catalog_new("spr");
	const struct metric *memory = catalog_metric(catalog, "memory_bound");

	assert_true(metric_matters(catalog, memory, count_of,
				   COUNTS({ "memory_bound", 21 }, { "backend_bound", 30 })));
	assert_false(metric_matters(catalog, memory, count_of,
				    COUNTS({ "memory_bound", 21 }, { "backend_bound", 19 })));
	assert_false(metric_matters(catalog, memory, count_of, COUNTS({ "memory_bound", 21 })));
	assert_true(metric_matters(catalog, catalog_metric(catalog, "retiring"), count_of,
				   COUNTS({ "retiring", 80 })));
	catalog_free(catalog);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operators_bind_as_in_perf),
		cmocka_unit_test(unknown_is_never_zero),
		cmocka_unit_test(only_the_chosen_branch_needs_events),
		cmocka_unit_test(faulty_formulas_are_refused),
		cmocka_unit_test(a_recordings_nodes_cannot_make_a_loop),
		cmocka_unit_test(ids_find_their_model),
		cmocka_unit_test(patterns_that_could_explode_match_nothing),
		cmocka_unit_test(spellings_share_one_name),
		cmocka_unit_test(every_built_in_metric_is_complete),
		cmocka_unit_test(corrections_apply_only_if_they_were_counted),
		cmocka_unit_test(a_cloud_vm_does_without_the_slots_group),
		cmocka_unit_test(skylake_shares_its_slots_by_what_was_counted),
		cmocka_unit_test(a_node_matters_only_under_a_parent_that_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
