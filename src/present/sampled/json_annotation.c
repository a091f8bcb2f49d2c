/* The JSON report's annotation of one function. */
#include "analyze/sampled/annotate.h"
#include "present/json_parts.h"
#include "present/sampled/source_text.h"

static void put_share(json_t *object, const struct annotation *annotation, struct weight weight)
{
	put_count(object, "samples", weight.samples);
	put_figure(object, "share_pct", annotation_pct(annotation, weight));
}

static void put_lines(json_t *list, const struct annotation *annotation, uint64_t unix_time_ns)
{
	struct source_texts sources = { .recorded_unix_ns = unix_time_ns };

	array_each(line, &annotation->lines) {
		json_t *item = push_object(list);

		put_text(item, "file", line->file);
		put_count(item, "line", line->line);
		put_known_text(
			item, "source",
			source_text(&sources, line->folder, line->file, line->author, line->line));
		put_share(item, annotation, line->weight);
	}
	source_texts_free(&sources);
}

static void push_instructions(json_t *list, const struct annotation *annotation,
			      const struct listing *listing)
{
	array_each(instruction, &listing->instructions) {
		json_t *item = push_object(list);

		put_text(item, "function", listing->function);
		put_count(item, "offset", instruction->offset);
		if (instruction->size)
			put_count(item, "address", instruction->address);
		put_known_text(item, "text", instruction->text);
		put_known_text(item, "file", instruction->file);
		if (instruction->line)
			put_count(item, "line", instruction->line);
		put_known_text(item, "inlined", instruction->inlined);
		put_share(item, annotation, instruction->weight);
	}
}

void json_put_annotation(json_t *root, const struct report *report)
{
	const struct annotation *annotation =
		report->event_profiles ? report->event_profiles->annotation : NULL;

	if (!annotation)
		return;

	json_t *object = put_object(root, "annotation");
	put_text(object, "function", annotation->function->name);
	put_text(object, "module", annotation->function->module);
	put_text(object, "event", annotation->event.name);
	put_flag(object, "precise", annotation->event.precise);
	put_count(object, "samples", annotation->weight.samples);
	put_lines(put_array(object, "lines"), annotation, report->run.unix_time_ns);

	json_t *instructions = put_array(object, "instructions");
	array_each(listing, &annotation->listings)
		push_instructions(instructions, annotation, listing);
}
