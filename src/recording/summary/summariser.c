/*
 * Time is cut into cells, counted from the start of the run, at several levels. An event goes to
 * the shortest cell that is still open. A cell that closes is written, if that is worth it, and
 * then joins the one above.
 */
#include "recording/summary/summariser.h"

#include "base/clock.h"
#include "recording/summary/summary.h"

/* By then nearly all of a cell's events have been written. */
#define LAG_NS (3 * NS_PER_S)
#define MOST_LEVELS 7

/* These bound the memory. Past them the open cells are given up, and readers use shorter ones. */
#define MOST_STACKS 400000
#define MOST_TOTALS 1000000
#define MOST_RECORDS 100000

static const struct plan {
	/* Each divides the next. Those of ticks also divide the lengths of a report's intervals. */
	unsigned lengths_s[MOST_LEVELS + 1];
	/* A summary must spare a reader this many bytes, and be so many times smaller. */
	size_t least_bytes, least_gain;
} plans[SUMMARY_KINDS] = {
	[SUMMARY_OF_TICKS] = { { 1, 5, 10, 50, 100, 500, 1000 }, 64 << 10, 5 },
	[SUMMARY_OF_STACKS] = { { 20, 100, 500, 2500, 12500 }, 1 << 20, 6 },
};

struct cell {
	uint64_t from_ns, to_ns;
	size_t event_bytes;
	bool is_partial;
	struct ticks ticks;
	struct digest digest;
};

struct summariser {
	uint64_t origin_ns; /* 0 until the run is described */
	uint64_t newest_ns;
	uint64_t closed_ns;		     /* cells that end by then have closed */
	uint64_t given_up_ns[SUMMARY_KINDS]; /* those that start by then lack events */
	uint16_t host;
	uint32_t segment;
	struct stack_store store;
	struct decoder decoder;
	struct table open[SUMMARY_KINDS][MOST_LEVELS]; /* of cells, by their start */
	struct cell *recent[SUMMARY_KINDS];
};

struct summariser *summariser_new(uint16_t host)
{
	struct summariser *summariser = alloc_zeroed(1, sizeof(*summariser));

	summariser->host = host;
	summariser->decoder.dictionary.store = &summariser->store;
	return summariser;
}

/* The shortest open one from this level up, or NULL. */
static struct cell *cell_at(struct summariser *summariser, enum summary_kind kind, size_t level,
			    uint64_t time_ns)
{
	for (; time_ns >= summariser->origin_ns && plans[kind].lengths_s[level]; level++) {
		uint64_t length_ns = plans[kind].lengths_s[level] * NS_PER_S;
		uint64_t from_ns = time_ns - (time_ns - summariser->origin_ns) % length_ns;

		if (from_ns + length_ns <= summariser->closed_ns)
			continue;

		struct cell *cell = table_get(&summariser->open[kind][level], &from_ns,
					      sizeof(from_ns), sizeof(*cell));
		cell->from_ns = from_ns;
		cell->to_ns = from_ns + length_ns;
		return cell;
	}
	return NULL;
}

static struct cell *cell_for(struct summariser *summariser, enum summary_kind kind,
			     uint64_t time_ns)
{
	struct cell *cell = summariser->recent[kind];

	if (cell && time_ns >= cell->from_ns && time_ns < cell->to_ns)
		return cell;
	cell = cell_at(summariser, kind, 0, time_ns);
	if (cell && cell->to_ns - cell->from_ns == plans[kind].lengths_s[0] * NS_PER_S)
		summariser->recent[kind] = cell;
	return cell;
}

static void take_events(struct summariser *summariser, struct wire content)
{
	struct sample_batch samples = { .dictionary = &summariser->decoder.dictionary };
	const uint8_t *start = content.next;

	for (struct event_cursor cursor = { 0 }; summary_take_event(&content, &cursor);
	     start = content.next) {
		for (int kind = 0; kind < SUMMARY_KINDS; kind++) {
			struct cell *cell = cell_for(summariser, kind, cursor.entry.middle_ns);

			if (!cell)
				continue;
			cell->event_bytes += content.next - start;
			if (cursor.feeds[kind])
				summary_add_event(&cursor.entry, &summariser->decoder, &samples,
						  kind == SUMMARY_OF_TICKS ? &cell->ticks : NULL,
						  &cell->digest);
		}
	}
	sample_batch_flush(&samples);
}

static void find_origin(struct summariser *summariser, struct wire content)
{
	for (struct entry entry = { 0 }; !summariser->origin_ns && entry_take(&content, &entry);) {
		if (entry.type != RECORD_RUN)
			continue;
		summariser->origin_ns = entry.time_ns;
		for (int kind = 0; kind < SUMMARY_KINDS; kind++)
			summariser->given_up_ns[kind] = summariser->newest_ns;
	}
}

static void drop_cell(struct table *level, struct cell *cell)
{
	ticks_drain(&cell->ticks, NULL, NULL);
	digest_free(&cell->digest);
	table_remove(level, cell);
}

static void drop_cells(struct summariser *summariser, enum summary_kind kind)
{
	for (size_t level = 0; level < MOST_LEVELS; level++)
		table_each(struct cell, cell, &summariser->open[kind][level])
			drop_cell(&summariser->open[kind][level], cell);
	summariser->recent[kind] = NULL;
}

static void begin_segment(struct summariser *summariser, uint32_t segment)
{
	summariser->segment = segment;
	dictionary_forget(&summariser->decoder.dictionary);
	if (summariser->store.stacks.count < MOST_STACKS)
		return;
	drop_cells(summariser, SUMMARY_OF_STACKS);
	store_free(&summariser->store);
	summariser->given_up_ns[SUMMARY_OF_STACKS] = summariser->newest_ns;
}

void summariser_take(struct summariser *summariser, const struct chunk_header *header,
		     const byte_buffer *content)
{
	struct wire in = { content->items, content->items + content->count };

	if (header->segment != summariser->segment)
		begin_segment(summariser, header->segment);
	if (header->kind == CHUNK_DESCRIPTIONS) {
		find_origin(summariser, in);
	} else if (header->kind == CHUNK_DICTIONARY) {
		dictionary_load(&summariser->decoder.dictionary, in);
	} else {
		if (summariser->origin_ns)
			take_events(summariser, in);
		summariser->newest_ns = MAX(summariser->newest_ns, header->last_ns);
	}
}

struct closing {
	struct summary_draft draft;
	struct cell *above; /* may be NULL */
};

static void pass_on_tick(void *context, const struct record *record)
{
	struct closing *closing = context;

	summary_put_record(&closing->draft, record);
	if (closing->above)
		ticks_add(&closing->above->ticks, record);
}

static void pass_on_record(void *context, const struct record *record)
{
	struct closing *closing = context;

	summary_put_record(&closing->draft, record);
	if (closing->above)
		digest_add(&closing->above->digest, record);
}

static void give_up_if_full(struct cell *cell)
{
	if (cell->digest.totals.others.count < MOST_TOTALS &&
	    cell->ticks.records.count + cell->digest.whole.count < MOST_RECORDS)
		return;
	cell->is_partial = true;
	ticks_drain(&cell->ticks, NULL, NULL);
	digest_free(&cell->digest);
}

/* Returns its summary. */
static byte_buffer close_cell(struct cell *cell, struct cell *above,
			      const struct stack_store *store)
{
	struct closing closing = { .above = above };

	ticks_drain(&cell->ticks, pass_on_tick, &closing);
	digest_drain_records(&cell->digest, pass_on_record, &closing);
	if (above) {
		totals_add_all(&above->digest.totals, &cell->digest.totals);
		above->event_bytes += cell->event_bytes;
		above->is_partial |= cell->is_partial;
		give_up_if_full(above);
	}
	return summary_finish(&closing.draft, &cell->digest, store);
}

static bool is_worth_writing(const struct summariser *summariser, enum summary_kind kind,
			     const struct cell *cell, size_t bytes)
{
	return !cell->is_partial && cell->from_ns > summariser->given_up_ns[kind] &&
	       cell->event_bytes >= MAX(plans[kind].least_bytes, plans[kind].least_gain * bytes) &&
	       bytes <= CHUNK_MAX_BYTES / 2;
}

static void pack_level(struct summariser *summariser, enum summary_kind kind, size_t level,
		       byte_buffer *out, ZSTD_CCtx *compressor)
{
	table_each(struct cell, cell, &summariser->open[kind][level]) {
		if (cell->to_ns + LAG_NS > summariser->newest_ns)
			continue;

		struct cell *above = cell_at(summariser, kind, level + 1, cell->from_ns);
		byte_buffer content = close_cell(cell, above, &summariser->store);
		struct chunk_header header = { .kind = CHUNK_TICKS_SUMMARY + kind,
					       .host = summariser->host,
					       .segment = summariser->segment,
					       .first_ns = cell->from_ns,
					       .last_ns = cell->to_ns };

		if (is_worth_writing(summariser, kind, cell, content.count))
			chunk_pack(out, header, &content, compressor);
		array_free(&content);
		drop_cell(&summariser->open[kind][level], cell);
	}
}

void summariser_pack(struct summariser *summariser, byte_buffer *out, ZSTD_CCtx *compressor)
{
	for (int kind = 0; kind < SUMMARY_KINDS; kind++) {
		for (size_t level = 0; plans[kind].lengths_s[level]; level++)
			pack_level(summariser, kind, level, out, compressor);
		summariser->recent[kind] = NULL;
	}
	summariser->closed_ns = summariser->newest_ns - MIN(summariser->newest_ns, LAG_NS);
}

void summariser_free(struct summariser *summariser)
{
	if (!summariser)
		return;
	for (int kind = 0; kind < SUMMARY_KINDS; kind++)
		drop_cells(summariser, kind);
	decoder_free(&summariser->decoder);
	store_free(&summariser->store);
	free(summariser);
}
