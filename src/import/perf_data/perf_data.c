/* perf.data: its records are put in order of time, and replayed to name each sample's stack. */
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "hardware/events.h"
#include "import/perf_data/order.h"
#include "import/perf_data/stream.h"
#include "import/perf_data/unwinding.h"
#include "import/samples/samples.h"
#include "import/samples/set.h"
#include "symbols/past.h"

#define MISC_LOST_TO_FILTER (1 << 15)
#define FILES_NAMED 3
#define ARCHIVE "run 'perf archive' where it was recorded, and unpack that in ~/.debug here"

struct replay {
	struct perf_file file;
	struct world world;
	struct unwinding unwinding;
	struct sample_set set;
	struct table last_counts;
	uint64_t lost_records, lost_samples;
	bool is_full;
};

/* Names come at the end of a file, so one that was cut has none. */
static const char *name_by_number(struct arena *memory, const struct perf_event_attr *attr)
{
	const char *name = event_generic_name((struct event_code){ attr->type, attr->config });
	const char *mode = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";

	if (name)
		return arena_printf(memory, "%s%s", name, mode);
	return arena_printf(memory, "type-%u-event-0x%llx%s", attr->type, attr->config, mode);
}

/* An event that is in two groups is counted twice, and the two must not be added. */
static struct set_event *set_event_of(struct replay *replay, struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct arena *memory = &replay->file.memory;

	if (event->in_set)
		return event->in_set;

	const char *name = event->name ?: name_by_number(memory, attr);
	struct set_event *found = sample_set_event(&replay->set, name);

	if (found->samples)
		found = sample_set_event(
			&replay->set,
			arena_printf(memory, "%s#%zu", name, table_count(&replay->set.events) + 1));
	found->hz = attr->freq ? attr->sample_freq : 0;
	found->precise = attr->precise_ip && attr->type != PERF_TYPE_SOFTWARE;
	return event->in_set = found;
}

static void add_sample(struct replay *replay, struct perf_event *event, struct set_sample sample)
{
	sample.event = set_event_of(replay, event);
	replay->is_full |= !sample_set_add(&replay->set, sample);
}

/* With :S, a sample holds its group's counts. Each that has grown is a sample of its event. */
static void add_counts(struct replay *replay, const struct perf_sample *from,
		       struct set_sample sample)
{
	for (struct bytes counts = from->counts; counts.left;) {
		struct bytes entry = bytes_take(&counts, from->count_words, sizeof(uint64_t));
		uint64_t key[] = { bytes_u64_at(entry, from->id_word),
				   from->event->attr.inherit ? from->tid : 0 };
		struct perf_event *event = perf_file_event(&replay->file, key[0]);
		uint64_t count = bytes_u64(&entry);

		if (!event || !count)
			continue;

		uint64_t *last = table_get(&replay->last_counts, key, sizeof(key), sizeof(*last));
		sample.period = count - *last;
		if (count > *last)
			add_sample(replay, event, sample);
		*last = count;
	}
}

static void take_sample(struct replay *replay, const struct perf_sample *from)
{
	struct set_sample sample = {
		.time_ns = from->time_ns, .period = from->period, .tid = from->tid, .cpu = from->cpu
	};
	bool truncated;

	sample.stack = unwinding_stack(&replay->unwinding, from, &truncated);
	sample.flags = truncated ? SAMPLE_TRUNCATED : 0;
	sample_set_thread(&replay->set, from->tid, from->pid,
			  world_thread_name(&replay->world, from->tid));
	if (from->counts.left)
		add_counts(replay, from, sample);
	else
		add_sample(replay, from->event, sample);
}

static void take(void *context, const struct perf_waiting *waiting)
{
	struct replay *replay = context;
	struct perf_record record = waiting->record;

	if (replay->is_full)
		return;
	if (record.type == PERF_RECORD_SAMPLE)
		take_sample(replay, &waiting->sample);
	else if (record.type == PERF_RECORD_LOST)
		replay->lost_records += bytes_u64_at(record.body, 1);
	else if (record.type == PERF_RECORD_LOST_SAMPLES && !(record.misc & MISC_LOST_TO_FILTER))
		replay->lost_samples += bytes_u64_at(record.body, 0);
	if (!world_change(&replay->world, record)) {
		replay->set.flaw = "has more processes and mappings than whystall reads";
		replay->is_full = true;
	}
}

/* Returns whether there was a hardware trace. */
static bool read_records(struct replay *replay)
{
	struct perf_order order = { take, .context = replay };
	struct perf_file *file = &replay->file;
	struct perf_stream stream;
	struct perf_record record;

	perf_stream_open(&stream, file);
	while (!replay->is_full && perf_stream_next(&stream, &record)) {
		if (record.type == PERF_OWN_ROUND_END)
			perf_order_end_round(&order);
		else if (record.type >= PERF_OWN_FIRST)
			perf_file_describe(file, record);
		else if (!perf_order_add(&order, file, record))
			file->flaw = file->flaw ?: "has damaged samples";
	}
	perf_order_finish(&order);
	perf_stream_close(&stream);
	return stream.has_hardware_trace;
}

/* Where the kernel counts each event's losses, perf reports them once more as it ends. */
static uint64_t total_lost(const struct replay *replay)
{
	array_each(event, &replay->file.events)
		if ((*event)->attr.read_format & PERF_FORMAT_LOST)
			return MAX(replay->lost_records, replay->lost_samples);
	return replay->lost_records + replay->lost_samples;
}

static void note_missing_files(struct replay *replay, bool with_build_id, const char *why,
			       const char *remedy)
{
	struct arena *memory = &replay->file.memory;
	missing_files missing = { 0 };
	const char *what = "names in ";
	size_t count = 0;

	symbols_list_missing(replay->world.symbols, &missing);
	array_each(file, &missing)
		if (file->has_build_id == with_build_id && count++ < FILES_NAMED)
			what = arena_printf(memory, "%s%s%s", what, count > 1 ? ", " : "",
					    basename(file->path));
	if (count > FILES_NAMED)
		what = arena_printf(memory, "%s and %zu more", what, count - FILES_NAMED);
	if (count)
		import_unavailable(replay->set.import, what, why, remedy);
	array_free(&missing);
}

static void note_gaps(struct replay *replay)
{
	struct import *import = replay->set.import;

	note_missing_files(replay, true, "the build that was recorded is not on this machine",
			   ARCHIVE);
	note_missing_files(replay, false,
			   "perf noted no build id, and the very file that ran is not here",
			   "record with --buildid-mmap or --buildid-all");
	if (replay->world.lacks_kernel_names)
		import_unavailable(import, "names in the kernel",
				   "the recorded kernel's symbols are not on this machine, or are "
				   "hidden from you",
				   "read it as root where it was recorded, or " ARCHIVE);
	if (replay->unwinding.met_deferred_stack)
		import_unavailable(
			import, "callers", "whystall does not read deferred call chains",
			"give it the output of 'perf script', or record without 'defer'");
	if (replay->unwinding.met_foreign_stack)
		import_unavailable(
			import, "callers",
			"whystall unwinds only 64-bit programs of its own architecture",
			"give it the output of 'perf script' from the machine that recorded");
}

static int put_all(struct replay *replay, bool has_hardware_trace, struct error *err)
{
	struct sample_set *set = &replay->set;
	const struct perf_file *file = &replay->file;

	set->flaw = set->flaw ?: file->flaw;
	set->lost = total_lost(replay);

	int rc = sample_set_put(set, err);
	if (rc < 0 && file->is_of_counts)
		error_remedy(err, "it is from 'perf stat record': give whystall the output of "
				  "'perf stat report'");
	if (rc < 0 && has_hardware_trace)
		error_remedy(err,
			     "make samples from its hardware trace with 'perf inject --itrace'");
	if (rc < 0)
		return rc;
	if (has_hardware_trace)
		import_unavailable(set->import, "the hardware trace", "whystall does not decode it",
				   "make samples from it with 'perf inject --itrace'");
	if (file->machine.hostname)
		writer_put(set->import->writer, &(struct record){ .type = RECORD_MACHINE,
								  .time_ns = set->import->origin_ns,
								  .machine = file->machine });
	note_gaps(replay);
	return 0;
}

static bool recognises(struct document *document)
{
	return document->binary;
}

static int read_perf_data(struct import *import, const document_list *documents, struct error *err)
{
	struct replay *replay = alloc_zeroed(1, sizeof(*replay));

	world_open(&replay->world, &replay->file);
	replay->unwinding.world = &replay->world;
	replay->unwinding.writer = import->options->skips_code ? NULL : import->writer;
	replay->unwinding.hot_code.time_ns = import->origin_ns;

	int rc = sample_set_open(&replay->set, import, documents, &replay->world.stacks.pool, err)
		?: perf_file_open(&replay->file, documents->items[0], err)
		?: put_all(replay, read_records(replay), err);

	table_free(&replay->last_counts);
	hot_code_free(&replay->unwinding.hot_code);
	sample_set_close(&replay->set);
	world_close(&replay->world);
	perf_file_close(&replay->file);
	free(replay);
	return rc;
}

const struct importer perf_data_importer = {
	.recognises = recognises,
	.read = read_perf_data,
};
