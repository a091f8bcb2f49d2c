#include <libdeflate.h>

#include "present/explanations.h"
#include "present/json.h"
#include "present/page/parts.h"

#define HURRIED_LEVEL 1
#define USUAL_LEVEL 6

void page_put_glossary(json_t *root)
{
	json_t *list = put_array(root, "glossary");
	const struct subject *subject;

	for (size_t i = 0; (subject = glossary_subject(i)); i++)
		for (size_t term = 0; term < subject->count; term++)
			explanation_put_json(
				push_object(list),
				(struct explanation){ subject, &subject->terms[term] });
}

/* The tracks and the samples hold the same, and these would double the file. */
static void drop_repeats(json_t *value)
{
	static const char *const keys[] = { "intervals", "time_intervals", "call_tree" };
	const char *key;
	json_t *inner;

	for (size_t i = 0; i < LENGTH(keys); i++)
		json_object_del(value, keys[i]);
	if (json_object_get(value, "self_samples")) {
		json_object_del(value, "callers");
		json_object_del(value, "lines");
	}
	json_object_foreach(value, key, inner) drop_repeats(inner);
	for (size_t i = 0; i < json_array_size(value); i++)
		drop_repeats(json_array_get(value, i));
}

void page_data_build(struct page_data *data, const struct report *report,
		     const struct verdict *verdict, const struct report *bucketed)
{
	json_t *figures = json_report(report, verdict);

	*data = (struct page_data){ .root = alloc_check(json_object()) };
	json_object_set_new(data->root, "report", figures);
	page_put_glossary(data->root);
	if (verdict->decisive->place_kind == PLACE_THREAD)
		put_count(data->root, "blamed_tid", verdict->decisive->place);
	if (!bucketed)
		return;
	drop_repeats(figures);
	page_put_tracks(data->root, &bucketed->buckets->tracks);
	page_put_samples(data, bucketed);
	page_put_code(data->root, report);
}

int page_data_read(struct page_data *data, const struct report *report,
		   const struct verdict *verdict, const struct report_origin *origin,
		   struct error *err)
{
	struct selection selection = *origin->selection;
	struct report bucketed;

	*data = (struct page_data){ 0 };
	if (report->scaling || report->buckets) {
		page_data_build(data, report, verdict, report->buckets ? report : NULL);
		return 0;
	}
	selection.with_buckets = true;

	int rc = report_build_from(&bucketed, origin->readers, origin->count, &selection, err);
	if (rc == 0)
		page_data_build(data, report, verdict, &bucketed);
	report_free(&bucketed);
	return rc;
}

static int append(const char *text, size_t size, void *buffer)
{
	wire_put_bytes(buffer, text, size);
	return 0;
}

byte_buffer page_data_pack(const struct page_data *data, bool is_hurried)
{
	byte_buffer plain = { 0 }, packed = { 0 };

	json_dump_callback(data->root, append, &plain,
			   JSON_COMPACT | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
	*array_push(&plain) = 0;
	if (data->samples.count)
		wire_put_bytes(&plain, data->samples.items, data->samples.count);

	struct libdeflate_compressor *compressor =
		alloc_check(libdeflate_alloc_compressor(is_hurried ? HURRIED_LEVEL : USUAL_LEVEL));
	size_t room = libdeflate_zlib_compress_bound(compressor, plain.count);

	packed.items = alloc_resize(NULL, packed.capacity = room, 1);
	packed.count =
		libdeflate_zlib_compress(compressor, plain.items, plain.count, packed.items, room);
	libdeflate_free_compressor(compressor);
	array_free(&plain);
	return packed;
}

void page_data_free(struct page_data *data)
{
	json_decref(data->root);
	array_free(&data->samples);
}
