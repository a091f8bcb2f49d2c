/* The lines under the hottest functions: their modules, and which of those has no symbols. */
#include "present/text_parts.h"

#define NOTABLE_PCT 5
#define NAMELESS_PCT 10

struct module_time {
	const char *name;
	struct weight self, nameless;
};

static int busiest_first(const void *left, const void *right)
{
	const struct module_time *a = left, *b = right;

	return COMPARE(b->self.amount, a->self.amount) ?: strcmp(a->name, b->name);
}

static void sum_modules(struct table *modules, const struct profile *profile)
{
	array_each(each, &profile->functions) {
		const struct function *function = *each;
		struct module_time *module = table_get(
			modules, function->module, strlen(function->module) + 1, sizeof(*module));

		module->name = function->module;
		weight_add(&module->self, function->self);
		/* Debug symbols would not name [jit] or [kernel]. */
		if (function->nameless && *function->module != '[')
			weight_add(&module->nameless, function->self);
	}
}

void page_modules(struct page *page, const struct profile *profile, bool lists_them)
{
	ARRAY(struct module_time) notable = { 0 };
	const char *list = NULL, *stripped = NULL;
	struct table modules = { 0 };

	sum_modules(&modules, profile);
	table_each(struct module_time, module, &modules)
		if (*module->name && profile_pct(profile, module->self) >= NOTABLE_PCT)
			*array_push(&notable) = *module;
	array_sort(&notable, busiest_first);
	array_each(module, &notable) {
		list = page_printf(page, "%s%s %s %s", list ?: "By module", list ? "," : ":",
				   module->name,
				   units_percent(profile_pct(profile, module->self)).text);
		if (!stripped && profile_pct(profile, module->nameless) >= NAMELESS_PCT)
			stripped = module->name;
	}
	if (list && lists_them)
		terminal_paragraph(&page->terminal, STYLE_PLAIN, 2, list);
	if (stripped && page->report->run.target_kind != TARGET_IMPORT)
		terminal_paragraph(
			&page->terminal, STYLE_DIM, 2,
			page_printf(page,
				    "For names, install the debug symbols of %s and record again.",
				    stripped));
	array_free(&notable);
	table_free(&modules);
}
