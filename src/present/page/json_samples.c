/*
 * The page's samples. Names go in the JSON, and the rest is columns of LEB128 numbers, which
 * web/page/samples.js reads in the same order, from each event's `at`:
 *
 *	nodes:  how far back the parent is, function	(node 0 is the root, and is left out)
 *	spots:  file, line, offset
 *	sites:  node, spot, how many of the last calls were inlined
 *	groups: bucket, tid, CPU, rows
 *	rows:   site less that of the group's row before, samples, weight of each
 */
#include <sys/param.h>

#include "analyze/sampled/events.h"
#include "analyze/sampled/figures.h"
#include "base/hash.h"
#include "present/page/parts.h"

/* The weight of a sample with the mean period. Rounding to it moves no share by 0.1 points. */
#define MEAN_WEIGHT 1000
#define SITES_AHEAD 16 /* their frames lie anywhere in memory, so they are fetched early */

enum column {
	NODE_PARENT,
	NODE_FUNCTION,
	SPOT_FILE,
	SPOT_LINE,
	SPOT_OFFSET,
	SITE_NODE,
	SITE_SPOT,
	SITE_INLINED,
	GROUP_BUCKET,
	GROUP_TID,
	GROUP_CPU,
	GROUP_ROWS,
	ROW_SITE,
	ROW_SAMPLES,
	ROW_WEIGHT,
	COLUMNS
};

struct packer {
	byte_buffer columns[COLUMNS];
	struct numbering functions, nodes, spots, files;
	json_t *file_names;
};

static uint64_t index_of(struct numbering *numbering, const void *thing)
{
	return numbering_of(numbering, (uintptr_t)thing);
}

static void put(struct packer *packer, enum column column, uint64_t value)
{
	wire_put_number(&packer->columns[column], value);
}

static void pack_callees(struct packer *packer, const struct call_node *parent)
{
	uint64_t parent_index = index_of(&packer->nodes, parent);

	for (const struct call_node *node = parent->first_child; node; node = node->next_sibling) {
		put(packer, NODE_PARENT, index_of(&packer->nodes, node) - parent_index);
		put(packer, NODE_FUNCTION, index_of(&packer->functions, node->function));
		pack_callees(packer, node);
	}
}

static void pack_site(struct packer *packer, const struct sample_site *site)
{
	const struct frame *frame = site->frame;
	size_t file = index_of(&packer->files, frame->file); /* a reader keeps each string once */

	if (file == json_array_size(packer->file_names))
		json_array_append_new(packer->file_names, json_string(frame->file) ?: json_null());

	uint64_t key[] = { file, frame->line, frame->offset };
	size_t known = packer->spots.count;
	size_t spot = numbering_of(&packer->spots, hash_bytes(key, sizeof(key)));

	for (size_t i = 0; spot == known && i < LENGTH(key); i++)
		put(packer, SPOT_FILE + i, key[i]);
	put(packer, SITE_NODE, index_of(&packer->nodes, site->node));
	put(packer, SITE_SPOT, spot);
	put(packer, SITE_INLINED, site->inlined);
}

/* Returns the number of groups. */
static size_t pack_rows(struct packer *packer, const struct bucketed_samples *samples, double unit)
{
	const struct sample_row *rows = samples->rows.items;
	size_t groups = 0;

	for (size_t first = 0, i = 0; first < samples->rows.count; first = i, groups++) {
		for (; i < samples->rows.count && sample_rows_are_one_group(&rows[first], &rows[i]);
		     i++) {
			double period = ratio(rows[i].amount, rows[i].samples);

			put(packer, ROW_SITE, rows[i].site - (i > first ? rows[i - 1].site : 0));
			put(packer, ROW_SAMPLES, rows[i].samples);
			put(packer, ROW_WEIGHT, MAX(llround(period / unit), 1));
		}
		put(packer, GROUP_BUCKET, rows[first].bucket);
		put(packer, GROUP_TID, rows[first].tid);
		put(packer, GROUP_CPU, rows[first].cpu);
		put(packer, GROUP_ROWS, i - first);
	}
	return groups;
}

/* A weight of 1 stands for `unit` events. */
static void put_samples(struct page_data *data, json_t *object,
			const struct bucketed_samples *samples, const struct profile *profile,
			double unit)
{
	struct packer packer = { .file_names = put_array(object, "files") };

	put_count(object, "at", data->samples.count);
	/* So a function's index is its place in the JSON report. */
	array_each(function, &profile->functions)
		index_of(&packer.functions, *function);
	pack_callees(&packer, &profile->root);
	array_each(site, &samples->sites) {
		if (site + SITES_AHEAD < samples->sites.items + samples->sites.count)
			__builtin_prefetch(&site[SITES_AHEAD].frame->offset);
		pack_site(&packer, site);
	}
	put_count(object, "groups", pack_rows(&packer, samples, unit));
	put_flag(object, "is_summed", samples->is_summed);
	put_count(object, "rows", samples->rows.count);
	put_count(object, "nodes", packer.nodes.count);
	put_count(object, "spots", packer.spots.count);
	put_count(object, "sites", samples->sites.count);
	for (size_t i = 0; i < COLUMNS; i++) {
		wire_put_bytes(&data->samples, packer.columns[i].items, packer.columns[i].count);
		array_free(&packer.columns[i]);
	}
	numbering_free(&packer.functions);
	numbering_free(&packer.nodes);
	numbering_free(&packer.files);
	numbering_free(&packer.spots);
}

static double rounding_unit(const struct profile *profile)
{
	return ratio(profile->root.total.amount, profile->root.total.samples) / MEAN_WEIGHT;
}

/* Its functions are not in the JSON report, so each is the main profile's index, or null. */
static void put_ipc_term(struct page_data *data, json_t *object, const struct report *report,
			 const struct event_profile *event)
{
	json_t *list = put_array(object, "functions");
	struct numbering places = { 0 };

	array_each(function, &report->profile.functions)
		index_of(&places, *function);
	array_each(function, &event->profile.functions) {
		const struct function *same = profile_find(&report->profile, *function);

		json_array_append_new(list, same ? json_integer((json_int_t)index_of(&places, same))
						 : json_null());
	}
	numbering_free(&places);
	put_samples(data, object, buckets_of_event(report->buckets, event->about.id),
		    &event->profile, 1);
}

static void put_ipc(struct page_data *data, const struct report *report)
{
	const struct ipc_terms *terms = &report->event_profiles->ipc;
	json_t *object = put_object(data->root, "function_ipc");

	put_ipc_term(data, put_object(object, "instructions"), report, terms->instructions);
	put_ipc_term(data, put_object(object, "cycles"), report, terms->cycles);
	put_count(object, "least_samples", terms->least_samples);
	put_figure(object, "most", terms->most);
}

void page_put_samples(struct page_data *data, const struct report *bucketed)
{
	const struct profile *profile = &bucketed->profile;

	if (profile->root.total.samples)
		put_samples(data, put_object(data->root, "samples"), &bucketed->buckets->samples,
			    profile, rounding_unit(profile));
	if (!bucketed->event_profiles)
		return;
	if (profile_has_ipc(profile))
		put_ipc(data, bucketed);

	json_t *events = put_object(data->root, "event_samples");
	table_each(const struct event_profile, event, &bucketed->event_profiles->by_id)
		if (event_is_listed(event) && event->profile.root.total.samples)
			put_samples(data, put_object(events, event->about.name),
				    buckets_of_event(bucketed->buckets, event->about.id),
				    &event->profile, rounding_unit(&event->profile));
}
