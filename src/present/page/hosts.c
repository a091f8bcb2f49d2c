/* The page of several hosts: the first one's data, with the others' inside it. */
#include "present/json_parts.h"
#include "present/page/page.h"

static int read_host(struct page_data *data, const struct judged_host *host, uint64_t *bucket_ns,
		     struct error *err)
{
	struct selection selection = host->selection;
	struct report_origin origin = { &host->reader, 1, &selection };

	selection.interval_ns = *bucket_ns;

	int rc = page_data_read(data, &host->report, &host->verdict, &origin, err);
	*bucket_ns = json_integer_value(
		json_object_get(json_object_get(data->root, "buckets"), "bucket_ns"));
	return rc;
}

static void nest(struct page_data *first, json_t *list, const struct page_data *other)
{
	json_t *item = push_object(list);

	json_object_del(other->root, "glossary");
	json_object_set(item, "root", other->root);
	put_count(item, "samples_at", first->samples.count);
	wire_put_bytes(&first->samples, other->samples.items, other->samples.count);
}

int page_data_read_hosts(struct page_data *data, const struct hosts *hosts, struct error *err)
{
	struct page_data *each = alloc_zeroed(hosts->count, sizeof(*each));
	uint64_t bucket_ns = 0;
	size_t longest = 0;

	for (size_t i = 0; i < hosts->count; i++)
		if (hosts->items[i].report.run.duration_ns >
		    hosts->items[longest].report.run.duration_ns)
			longest = i;

	/* The others take its buckets, so that all can share one timeline. */
	int rc = read_host(&each[longest], &hosts->items[longest], &bucket_ns, err);
	for (size_t i = 0; i < hosts->count; i++)
		if (i != longest)
			rc = rc ?: read_host(&each[i], &hosts->items[i], &bucket_ns, err);
	*data = each[0];

	json_t *list = rc == 0 ? put_array(data->root, "other_hosts") : NULL;
	for (size_t i = 1; i < hosts->count; i++) {
		if (list)
			nest(data, list, &each[i]);
		page_data_free(&each[i]);
	}
	free(each);
	return rc;
}
