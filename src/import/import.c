#include "import/import.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "import/importers.h"
#include "import/scaling_table.h"
#include "recording/in_memory.h"

/* Far above the ids of any recording that the files are read with. */
#define FIRST_COUNTER_GROUP_ID (UINT64_C(1) << 32)

struct input {
	struct document document;
	bool recognised;
};

typedef ARRAY(struct input) input_list;

void import_unavailable(struct import *import, const char *what, const char *why,
			const char *remedy)
{
	writer_put(import->writer, &(struct record){ .type = RECORD_UNAVAILABLE,
						     .time_ns = import->origin_ns,
						     .unavailable = { what, 0, why, remedy } });
}

void import_setting(struct import *import, const char *name, const char *value)
{
	writer_put(import->writer, &(struct record){ .type = RECORD_SETTING,
						     .time_ns = import->origin_ns,
						     .setting = { name, value } });
}

int import_admit(struct import *import, const struct name_limit *limit, const char *name,
		 const struct document *document, const struct line *line, struct error *err)
{
	struct table *names =
		table_get(&import->admitted, limit->what, strlen(limit->what), sizeof(*names));

	table_get(names, name, strlen(name), 1);
	if (table_count(names) <= limit->most)
		return 0;
	document_error(document, line, err, "there are over %zu %s", limit->most, limit->what);
	error_remedy(err, "cut out those that matter");
	return -EINVAL;
}

static int refuse_unknown(struct document *document, struct error *err)
{
	const char *tools = "";

	if (!document->lines.count)
		return error_set(err, EINVAL, "%s is empty", document->name);
	for (const struct importer *const *importer = importers; *importer; importer++)
		if ((*importer)->name)
			tools = arena_printf(&document->memory, "%s%s%s", tools, *tools ? ", " : "",
					     (*importer)->name);
	error_set(err, EINVAL,
		  "%s is not a whystall recording, nor output that whystall knows, nor a profile "
		  "from perf record, perf script or a stack collapser",
		  document->name);
	error_remedy(err, "it reads the output of %s", tools);
	return -EINVAL;
}

static void note_doubts(struct import *import, struct document *document)
{
	struct arena *memory = &document->memory;
	struct doubts doubts = document->doubts;

	if (!doubts.lines)
		return;

	const char *why = arena_printf(memory, "line %zu %s", doubts.first->number, doubts.why);
	if (doubts.lines > 1)
		why = arena_printf(memory,
				   "%s; it is the first of %zu lines that were not read whole", why,
				   doubts.lines);
	import_unavailable(import, arena_printf(memory, "part of %s", document->name), why,
			   "give whole lines, as the tool printed them");
}

static int run_importer(const struct importer *importer, struct import *import, input_list *inputs,
			struct error *err)
{
	document_list documents = { 0 };

	array_each(input, inputs) {
		/* Many tools print tables, and some have a column of CPUs. */
		if (importer == &scaling_table_importer && input->recognised)
			continue;
		if (importer->recognises(&input->document)) {
			input->recognised = true;
			*array_push(&documents) = &input->document;
		}
	}

	int rc = documents.count ? importer->read(import, &documents, err) : 0;
	array_free(&documents);
	return rc;
}

static int run_importers(struct import *import, input_list *inputs, struct error *err)
{
	const struct importer *const *importer;
	int rc = 0;

	for (importer = importers; *importer && rc == 0; importer++)
		rc = run_importer(*importer, import, inputs, err);
	array_each(input, inputs) {
		if (rc == 0 && !input->recognised)
			rc = refuse_unknown(&input->document, err);
		note_doubts(import, &input->document);
	}
	for (importer = importers; *importer && rc == 0; importer++)
		if ((*importer)->finish)
			rc = (*importer)->finish(import, err);
	return rc;
}

static int read_files(struct import *import, char *const *paths, struct error *err)
{
	input_list inputs = { 0 };
	int rc = 0;

	for (; *paths && rc == 0; paths++)
		rc = document_load(&array_push(&inputs)->document, *paths, err);
	if (rc == 0)
		rc = run_importers(import, &inputs, err);
	array_each(input, &inputs)
		document_free(&input->document);
	array_free(&inputs);
	return rc;
}

static void describe_run(struct import *import, char *const *paths)
{
	char *names = text_shell_words(paths);

	writer_put(import->writer,
		   &(struct record){ .type = RECORD_RUN,
				     .time_ns = import->origin_ns,
				     .run = { .command = names, .target_kind = TARGET_IMPORT } });
	free(names);
}

struct job {
	struct import import;
	char *const *paths;
	bool has_recording;
};

static int make_records(void *context, struct writer *writer, struct error *err)
{
	struct job *job = context;

	job->import.writer = writer;
	/* Each segment repeats every description, which is quadratic in a log of many days. */
	writer_lengthen_segments(writer);
	if (!job->has_recording)
		describe_run(&job->import, job->paths);
	return read_files(&job->import, job->paths, err);
}

int import_files(struct reader **out, char *const *paths, const struct import_options *options,
		 const struct reader *recording, struct error *err)
{
	struct job job = {
		.import.options = options,
		.import.origin_ns = recording ? reader_extent(recording).from_ns : NS_PER_S,
		.import.counter_group_ids = FIRST_COUNTER_GROUP_ID,
		.import.sampled_by = recording ? "the recording" : NULL,
		.paths = paths,
		.has_recording = recording,
	};
	int rc = record_in_memory(out, "the imported files", make_records, &job, err);

	table_each(struct table, names, &job.import.admitted)
		table_free(names);
	table_free(&job.import.admitted);
	return rc;
}
