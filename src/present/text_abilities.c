/* What this machine can measure, and the self-test. */
#include "analyze/abilities.h"
#include "present/text_parts.h"

#define NAME_COLUMNS 22
#define ANSWER_COLUMNS 7
#define INDENT (2 + NAME_COLUMNS + ANSWER_COLUMNS + 1)

/* Starts a line whose text goes on at INDENT. */
static void start_row(struct page *page, const char *name, enum style style, const char *answer)
{
	terminal_put(&page->terminal, STYLE_PLAIN, page_printf(page, "  %-*s", NAME_COLUMNS, name));
	terminal_put(&page->terminal, style, page_printf(page, "%-*s", ANSWER_COLUMNS, answer));
}

static bool same_reason(const struct ability_record *a, const struct ability_record *b)
{
	return a && !a->available && !b->available && strcmp(a->detail, b->detail) == 0 &&
	       strcmp(a->remedy, b->remedy) == 0;
}

static void print_abilities(struct page *page, const struct abilities *abilities)
{
	const struct ability_record *previous = NULL;

	terminal_heading(&page->terminal, "What can be measured", "here, and as this user");
	table_each(struct ability_record, ability, &abilities->list) {
		bool repeats = same_reason(previous, ability);

		start_row(page, ability->what, ability->available ? STYLE_GOOD : STYLE_WARNING,
			  ability->available ? "yes" : "no");
		terminal_paragraph(&page->terminal, STYLE_PLAIN, INDENT,
				   repeats ? "for the same reason" : ability->detail);
		if (*ability->remedy && !repeats) {
			start_row(page, "", STYLE_PLAIN, "");
			terminal_paragraph(&page->terminal, STYLE_DIM, INDENT,
					   page_printf(page, "unlock: %s", ability->remedy));
		}
		previous = ability;
	}
}

static void print_test(struct page *page, const struct self_test_record *test)
{
	bool passed = test->outcome == TEST_PASSED;

	if (!passed && test->outcome != TEST_FAILED) {
		start_row(page, test->name, STYLE_DIM, test_outcome_name(test));
		terminal_paragraph(&page->terminal, STYLE_DIM, INDENT, test->why);
		return;
	}
	start_row(page, test->name, passed ? STYLE_GOOD : STYLE_BAD, test_outcome_name(test));
	terminal_paragraph(&page->terminal, STYLE_PLAIN, INDENT,
			   page_printf(page, "%.4g %s; expected %.4g to %.4g", test->measured,
				       test->unit, test->lowest, test->highest));
}

void text_abilities(struct page *page)
{
	const struct abilities *abilities = page->report->abilities;

	if (!abilities)
		return;
	print_abilities(page, abilities);
	if (!abilities->conclusion)
		return;
	terminal_heading(&page->terminal, "Self-test", "counters against loops with known answers");
	table_each(struct self_test_record, test, &abilities->tests)
		print_test(page, test);
	terminal_paragraph(&page->terminal,
			   abilities->belief == BELIEF_LOST ? STYLE_BAD : STYLE_BOLD, 0,
			   abilities->conclusion);
}
