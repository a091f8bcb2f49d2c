#include "analyze/sampled/annotate.h"

#include <errno.h>

#include "analyze/report.h"
#include "analyze/sampled/lookup.h"
#include "base/hash.h"

/* If the instruction belongs to the function, the frame of the code that holds it; else NULL. */
static const struct frame *host_of(const struct stack *stack, const struct function *function)
{
	bool belongs = false;

	for (;; stack = stack->caller) {
		const struct frame *frame = stack->frame;

		belongs |= strcmp(frame->function, function->name) == 0 &&
			   strcmp(frame->module, function->path) == 0;
		if (!(frame->flags & FRAME_INLINED) || !stack->caller)
			return belongs ? frame : NULL;
	}
}

static void add_code(struct listing *listing, const struct frame *host,
		     const struct code_store *store)
{
	table_each(struct code_piece, piece, &store->pieces) {
		if (strcmp(piece->function, host->function) != 0 ||
		    strcmp(piece->module, host->module) != 0 ||
		    strcmp(piece->build_id, host->build_id) != 0)
			continue;
		listing->folder = piece->folder;
		for (size_t i = 0; i < piece->count; i++)
			*array_push(&listing->instructions) = piece->instructions[i];
	}
}

static struct listing *listing_of(struct annotation *annotation, const struct frame *host,
				  const struct code_store *store)
{
	array_each(listing, &annotation->listings)
		if (strcmp(listing->function, host->function) == 0 &&
		    strcmp(listing->build_id, host->build_id) == 0)
			return listing;

	struct listing *listing = array_push(&annotation->listings);

	*listing = (struct listing){ host->function, host->build_id, .folder = "" };
	add_code(listing, host, store);
	return listing;
}

/* It is merged with the recorded instruction later, if there is one. */
static void add_site(struct listing *listing, const struct profile_site *site)
{
	const struct frame *frame = site->stack->frame;

	*array_push(&listing->instructions) = (struct instruction){
		.offset = frame->offset,
		.text = "",
		.file = frame->file,
		.author = AUTHOR_UNKNOWN,
		.line = frame->line,
		.inlined = frame->flags & FRAME_INLINED ? frame->function : "",
		.weight = site->weight,
	};
	weight_add(&listing->weight, site->weight);
}

static int by_offset_code_first(const void *left, const void *right)
{
	const struct instruction *a = left, *b = right;

	return COMPARE(a->offset, b->offset) ?: COMPARE(b->size, a->size);
}

static void merge_sites(struct listing *listing)
{
	struct instruction *last = NULL;
	size_t kept = 0;

	array_sort(&listing->instructions, by_offset_code_first);
	array_each(instruction, &listing->instructions) {
		if (last && instruction->offset - last->offset < (last->size ?: 1)) {
			weight_add(&last->weight, instruction->weight);
		} else {
			last = &listing->instructions.items[kept++];
			*last = *instruction;
		}
	}
	listing->instructions.count = kept;
}

static void total_listing(struct annotation *annotation, const struct listing *listing,
			  struct table *lines)
{
	weight_add(&annotation->weight, listing->weight);
	array_each(instruction, &listing->instructions) {
		if (!instruction->size)
			weight_add(&annotation->without_code, instruction->weight);
		if (!instruction->line || !instruction->weight.samples)
			continue;

		uint64_t key[] = { hash_bytes(instruction->file, strlen(instruction->file)),
				   instruction->line };
		struct annotated_line *line = table_get(lines, key, sizeof(key), sizeof(*line));

		if (!line->file || instruction->size)
			*line = (struct annotated_line){ listing->folder, instruction->file,
							 instruction->author, instruction->line,
							 line->weight };
		weight_add(&line->weight, instruction->weight);
	}
}

static int listings_heaviest_first(const void *left, const void *right)
{
	const struct listing *a = left, *b = right;

	return COMPARE(b->weight.amount, a->weight.amount) ?: strcmp(a->function, b->function);
}

static int lines_heaviest_first(const void *left, const void *right)
{
	const struct annotated_line *a = left, *b = right;

	return COMPARE(b->weight.amount, a->weight.amount) ?: COMPARE(a->line, b->line);
}

static void fill(struct annotation *annotation, const struct code_store *store)
{
	struct table lines = { 0 };

	array_each(site, &annotation->event.profile->sites) {
		const struct frame *host =
			site->stack ? host_of(site->stack, annotation->function) : NULL;

		if (host)
			add_site(listing_of(annotation, host, store), site);
	}
	array_each(listing, &annotation->listings) {
		merge_sites(listing);
		total_listing(annotation, listing, &lines);
	}
	table_each(struct annotated_line, line, &lines)
		*array_push(&annotation->lines) = *line;
	table_free(&lines);
	array_sort(&annotation->listings, listings_heaviest_first);
	array_sort(&annotation->lines, lines_heaviest_first);
}

int report_annotate(struct report *report, const char *name, struct error *err)
{
	struct event_profiles *events = event_profiles_of(report);
	struct annotation *annotation = alloc_zeroed(1, sizeof(*annotation));

	events->annotation = annotation;
	annotation->event = report_shown_event(report);

	int result = function_look_up(&annotation->function, annotation->event.profile, name, err);
	if (result < 0)
		return result;
	fill(annotation, &events->code);
	if (annotation->weight.samples)
		return 0;
	error_set(err, ENODATA, "the samples under %s are all in the functions that it calls",
		  annotation->function->name);
	error_remedy(err, "annotate one of those; the call tree of 'whystall report' lists them");
	return -ENODATA;
}

void annotation_free(struct annotation *annotation)
{
	if (!annotation)
		return;
	array_each(listing, &annotation->listings)
		array_free(&listing->instructions);
	array_free(&annotation->listings);
	array_free(&annotation->lines);
	free(annotation);
}
