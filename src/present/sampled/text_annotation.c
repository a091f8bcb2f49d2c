#include "present/sampled/text_annotation.h"

#include <inttypes.h>

#include "analyze/sampled/annotate.h"
#include "present/sampled/source_text.h"
#include "present/terminal.h"

#define LINES_LISTED 8
#define LISTINGS_SHOWN 5
#define HOT_PCT 5
/* An instruction under this share is cold, and is shown only beside one that is not. */
#define WARM_PCT 0.5
#define CONTEXT_INSTRUCTIONS 4
#define SHORTEST_FOLD 3
#define MARGIN "                    "

struct view {
	struct terminal terminal;
	const struct annotation *annotation;
	struct source_texts sources;
};

#define view_printf(view, ...) terminal_printf(&(view)->terminal, __VA_ARGS__)

static void put_line(struct view *view, enum style style, const char *text)
{
	terminal_put(&view->terminal, style, text);
	terminal_end_line(&view->terminal);
}

static struct figure share(const struct view *view, struct weight weight)
{
	return units_percent(annotation_pct(view->annotation, weight));
}

static void write_title(struct view *view)
{
	const struct annotation *annotation = view->annotation;

	terminal_paragraph(&view->terminal, STYLE_BOLD, 0,
			   view_printf(view, "%s in %s", annotation->function->name,
				       annotation->function->module));
	terminal_paragraph(&view->terminal, STYLE_PLAIN, 0,
			   view_printf(view, "%s %s samples, %s of all. Shares below are of these.",
				       units_count(annotation->weight.samples).text,
				       annotation->event.name ?: "CPU",
				       units_percent(profile_pct(annotation->event.profile,
								 annotation->weight))
					       .text));
}

static void write_lines(struct view *view)
{
	const struct annotation *annotation = view->annotation;
	struct grid grid = { .alignment = "rnl" };

	if (!annotation->lines.count)
		return;
	terminal_heading(&view->terminal, "Hottest lines", NULL);
	grid_row(&grid, "share", "line", "source");
	for (size_t i = 0; i < annotation->lines.count && i < LINES_LISTED; i++) {
		const struct annotated_line *line = &annotation->lines.items[i];

		grid_row(&grid, share(view, line->weight).text,
			 view_printf(view, "%s:%" PRIu64, basename(line->file), line->line),
			 source_text(&view->sources, line->folder, line->file, line->author,
				     line->line));
	}
	grid_print(&grid, &view->terminal);
}

static void write_source(struct view *view, const struct listing *listing,
			 const struct instruction *instruction)
{
	const char *inlined = instruction->inlined;

	put_line(view, STYLE_DIM,
		 view_printf(view, MARGIN "%s:%" PRIu64 "%s  %s", basename(instruction->file),
			     instruction->line,
			     *inlined ? view_printf(view, " (%.40s)", inlined) : "",
			     source_text(&view->sources, listing->folder, instruction->file,
					 instruction->author, instruction->line)));
}

static void write_instruction(struct view *view, const struct instruction *instruction)
{
	bool hot = annotation_pct(view->annotation, instruction->weight) >= HOT_PCT;
	const char *place = instruction->size ? view_printf(view, "%" PRIx64, instruction->address)
					      : view_printf(view, "+%" PRIx64, instruction->offset);

	put_line(view, hot ? STYLE_BAD : STYLE_PLAIN,
		 view_printf(view, "%c %6s  %8s    %s", hot ? '>' : ' ',
			     instruction->weight.samples ? share(view, instruction->weight).text
							 : "",
			     place, instruction->size ? instruction->text : "(not recorded)"));
}

/* How many instructions from this one on are neither warm nor beside one that is. */
static size_t cold_stretch(const struct view *view, const struct listing *listing, size_t first)
{
	const struct instruction *items = listing->instructions.items;
	size_t count = listing->instructions.count;
	size_t warm = first < CONTEXT_INSTRUCTIONS ? 0 : first - CONTEXT_INSTRUCTIONS;

	while (warm < count && annotation_pct(view->annotation, items[warm].weight) < WARM_PCT)
		warm++;
	if (warm == count)
		return count - first;
	return warm > first + CONTEXT_INSTRUCTIONS ? warm - first - CONTEXT_INSTRUCTIONS : 0;
}

static void write_fold(struct view *view, const struct instruction *first, size_t count)
{
	struct weight weight = { 0 };

	for (size_t i = 0; i < count; i++)
		weight_add(&weight, first[i].weight);
	put_line(view, STYLE_DIM,
		 view_printf(view, "  %6s  %8s  %zu cold instructions",
			     weight.samples ? share(view, weight).text : "", "...", count));
}

static void write_instructions(struct view *view, const struct listing *listing)
{
	const struct instruction *previous = NULL;

	for (size_t i = 0; i < listing->instructions.count;) {
		const struct instruction *instruction = &listing->instructions.items[i];
		size_t cold = cold_stretch(view, listing, i);

		if (cold >= SHORTEST_FOLD) {
			write_fold(view, instruction, cold);
			previous = NULL;
			i += cold;
			continue;
		}
		if (previous && previous->size &&
		    previous->offset + previous->size != instruction->offset)
			put_line(view, STYLE_DIM, view_printf(view, "%18s", "..."));
		if (instruction->line && (!previous || previous->line != instruction->line ||
					  strcmp(previous->file, instruction->file) != 0))
			write_source(view, listing, instruction);
		write_instruction(view, instruction);
		previous = instruction;
		i++;
	}
}

static void write_listings(struct view *view)
{
	const struct annotation *annotation = view->annotation;
	size_t count = annotation->listings.count;

	for (size_t i = 0; i < count && i < LISTINGS_SHOWN; i++) {
		const struct listing *listing = &annotation->listings.items[i];
		bool is_own = strcmp(listing->function, annotation->function->name) == 0;

		terminal_heading(&view->terminal, "Instructions",
				 is_own ? NULL
					: view_printf(view, "%s of the samples, inlined into %s",
						      share(view, listing->weight).text,
						      listing->function));
		write_instructions(view, listing);
	}
	if (count > LISTINGS_SHOWN)
		put_line(view, STYLE_DIM,
			 view_printf(view, "  and %zu more copies with --json",
				     count - LISTINGS_SHOWN));
}

/* The instruction just above the hottest, or NULL. */
static const struct instruction *suspect_of(const struct listing *listing)
{
	const struct instruction *hottest = listing->instructions.items;

	array_each(instruction, &listing->instructions)
		if (instruction->weight.amount > hottest->weight.amount)
			hottest = instruction;
	if (hottest == listing->instructions.items || !hottest[-1].size ||
	    hottest[-1].offset + hottest[-1].size != hottest->offset)
		return NULL;
	return hottest - 1;
}

static void write_skid(struct view *view)
{
	const struct instruction *suspect = suspect_of(&view->annotation->listings.items[0]);
	const char *text = "Skid: this event is not precise. A sample lands after the instruction "
			   "that caused it, most often on the next one.";

	if (suspect)
		text = view_printf(
			view, "%s Just above the hottest is '%s'%s.", text, suspect->text,
			suspect->line ? view_printf(view, ", from %s:%" PRIu64,
						    basename(suspect->file), suspect->line)
				      : "");
	terminal_paragraph(&view->terminal, STYLE_DIM, 0, text);
}

static void write_notes(struct view *view)
{
	const struct annotation *annotation = view->annotation;

	terminal_end_line(&view->terminal);
	if (!annotation->event.precise)
		write_skid(view);
	if (annotation->without_code.samples)
		terminal_paragraph(
			&view->terminal, STYLE_DIM, 0,
			view_printf(view,
				    "The recording lacks the code under %s of the samples, so '+' "
				    "marks an offset in the module. It keeps only code that got "
				    "several samples, and none of the kernel or of a JIT compiler.",
				    share(view, annotation->without_code).text));
	if (!annotation->lines.count && !annotation->function->kernel)
		terminal_paragraph(
			&view->terminal, STYLE_DIM, 0,
			"No source lines: build with -g, or install the debug symbols, and record "
			"again.");
	if (view->sources.missing)
		terminal_paragraph(&view->terminal, STYLE_DIM, 0,
				   view_printf(view, "No source text: cannot read %s here.",
					       view->sources.missing));
	if (view->sources.changed)
		terminal_paragraph(
			&view->terminal, STYLE_WARNING, 0,
			view_printf(view,
				    "%s changed after the recording, so its text may not match.",
				    view->sources.changed));
}

void text_annotation_write(FILE *out, const struct report *report)
{
	struct view view = { .annotation = report->event_profiles->annotation,
			     .sources.recorded_unix_ns = report->run.unix_time_ns };

	terminal_init(&view.terminal, out);
	write_title(&view);
	write_lines(&view);
	write_listings(&view);
	write_notes(&view);
	source_texts_free(&view.sources);
	terminal_free(&view.terminal);
}
