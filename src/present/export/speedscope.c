/* speedscope's own format: a profile for each thread, with its samples in order of time. */
#include <inttypes.h>

#include "analyze/sampled/replay.h"
#include "present/export/export.h"

struct timed_sample {
	uint64_t time_ns;
	const struct call_node *node;
	uint64_t amount;
};

struct strand {
	const struct thread *thread; /* NULL for the sum of all */
	uint64_t amount;
	ARRAY(struct timed_sample) samples;
};

struct document {
	FILE *out;
	const char *unit;
	struct profile profile;
	struct table strands; /* by tid */
	struct table indexes; /* of the shared frames, by function */
};

static void take_sample(void *context, const struct replayed_sample *sample)
{
	struct document *document = context;
	const uint64_t *tid = &sample->thread->tid;
	struct strand *strand = table_get(&document->strands, tid, sizeof(*tid), sizeof(*strand));

	profile_add(&document->profile, sample->stack, sample->amount, false);
	strand->thread = sample->thread;
	strand->amount += sample->amount;
	*array_push(&strand->samples) = (struct timed_sample){
		sample->time_ns, profile_node(&document->profile, sample->stack), sample->amount
	};
}

static size_t *index_of(struct document *document, const struct function *function)
{
	uintptr_t key = (uintptr_t)function;

	return table_get(&document->indexes, &key, sizeof(key), sizeof(size_t));
}

static void write_frames(struct document *document)
{
	for (size_t i = 0; i < document->profile.functions.count; i++) {
		const struct function *function = document->profile.functions.items[i];

		*index_of(document, function) = i;
		fputs(i ? ",\n" : "\n", document->out);
		export_json(document->out,
			    json_pack("{ss ss}", "name", function->name, "file", function->path));
	}
}

static void write_path(struct document *document, const struct call_node *node)
{
	bool is_outermost = !node->parent->function;

	if (!is_outermost)
		write_path(document, node->parent);
	fprintf(document->out, "%c%zu", is_outermost ? '[' : ',',
		*index_of(document, node->function));
}

static int earliest_first(const void *left, const void *right)
{
	return COMPARE(((const struct timed_sample *)left)->time_ns,
		       ((const struct timed_sample *)right)->time_ns);
}

static void merge_repeats(struct strand *strand)
{
	struct timed_sample *samples = strand->samples.items;
	size_t kept = 0;

	array_each(sample, &strand->samples) {
		if (kept && samples[kept - 1].node == sample->node)
			samples[kept - 1].amount += sample->amount;
		else
			samples[kept++] = *sample;
	}
	strand->samples.count = kept;
}

static void write_strand(struct document *document, const struct strand *strand)
{
	const struct thread *thread = strand->thread;
	FILE *out = document->out;

	fputs("\n{\"type\":\"sampled\",\"name\":", out);
	export_json(out, thread ? json_sprintf("%s (%" PRIu64 ")", thread->name, thread->tid)
				: json_string("all threads"));
	fprintf(out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64 ",\"samples\":[",
		document->unit, strand->amount);
	array_each(sample, &strand->samples) {
		fputs(sample == strand->samples.items ? "\n" : ",\n", out);
		write_path(document, sample->node);
		fputc(']', out);
	}
	fputs("],\n\"weights\":[", out);
	array_each(sample, &strand->samples)
		fprintf(out, "%s%" PRIu64, sample == strand->samples.items ? "" : ",",
			sample->amount);
	fputs("]}", out);
}

static int busiest_first(const void *left, const void *right)
{
	const struct strand *a = left, *b = right;

	return COMPARE(b->amount, a->amount) ?: COMPARE(a->thread->tid, b->thread->tid);
}

static void write_profiles(struct document *document)
{
	ARRAY(struct strand) strands = { 0 };

	table_each(struct strand, strand, &document->strands) {
		array_sort(&strand->samples, earliest_first);
		merge_repeats(strand);
		*array_push(&strands) = *strand;
	}
	array_sort(&strands, busiest_first);
	if (strands.count != 1) {
		struct strand all = { .amount = document->profile.root.total.amount };

		array_each(node, &document->profile.stacks)
			*array_push(&all.samples) =
				(struct timed_sample){ 0, *node, (*node)->self.amount };
		write_strand(document, &all);
		array_free(&all.samples);
	}
	array_each(strand, &strands) {
		if (strands.count != 1)
			fputc(',', document->out);
		write_strand(document, strand);
		array_free(&strand->samples);
	}
	array_free(&strands);
}

void speedscope_write(FILE *out, const struct export *export)
{
	struct document document = { .out = out,
				     .unit = export_is_of_time(export->report) ? "nanoseconds"
									       : "none" };

	samples_replay(export->report, &export->origin, take_sample, &document);
	profile_finish(&document.profile);
	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
	      "\"exporter\":\"whystall@" WHYSTALL_VERSION "\",\"activeProfileIndex\":0,\"name\":",
	      out);
	export_json(out, json_string(export->report->run.command));
	fputs(",\n\"shared\":{\"frames\":[", out);
	write_frames(&document);
	fputs("]},\n\"profiles\":[", out);
	write_profiles(&document);
	fputs("]}\n", out);
	profile_free(&document.profile);
	table_free(&document.strands);
	table_free(&document.indexes);
}
