#include "recording/summary/summary.h"

enum summary_part {
	PART_DICTIONARY,
	PART_RECORDS,
	PART_TOTALS,
	/* A reader that needs no callers stops before these. */
	PART_DICTIONARY_OF_STACKS,
	PART_TOTALS_OF_STACKS,
};

/* Totals are stored by column, mostly as differences, which halves them. */
enum column {
	KIND,
	WHO,
	STACK,
	COUNT,
	TRUNCATED,
	AMOUNT,
	COLUMNS
};

/* At the mean of the row before. */
static uint64_t expected_amount(const uint64_t *before, uint64_t count)
{
	return before[COUNT] ? before[AMOUNT] / before[COUNT] * count : 0;
}

void summary_put_record(struct summary_draft *draft, const struct record *record)
{
	byte_buffer *out = &draft->records;
	size_t entry = wire_begin_entry(out, record->type);

	wire_put_difference(out, record->time_ns, draft->previous_ns);
	wire_put_number(out, record->span_ns);
	wire_put_number(out, record->readings);
	wire_put_difference(out, record->counted_ns, record->readings ? record->span_ns : 0);
	entry_put_fields(out, record, schema_of(record->type)->field_count, &draft->dictionary,
			 &draft->definitions);
	wire_end_entry(out, entry);
	draft->previous_ns = record->time_ns;
}

static void put_part(byte_buffer *out, uint64_t part, byte_buffer *body)
{
	wire_put_number(out, part);
	wire_put_number(out, body->count);
	wire_put_bytes(out, body->items, body->count);
	array_free(body);
}

static byte_buffer pack_totals(struct summary_draft *draft, const total_array *totals,
			       const struct stack_store *store)
{
	byte_buffer columns[COLUMNS] = { 0 }, all = { 0 };
	uint64_t before[COLUMNS] = { 0 };

	array_each(total, totals) {
		if (!total->count)
			continue;

		const struct stack *stack =
			total_stack(total) ? store_stack(store, total_stack(total)) : NULL;
		uint64_t row[COLUMNS] = {
			total_kind(total),
			total_who(total),
			dictionary_define(&draft->dictionary, stack, &draft->definitions),
			total->count,
			total->truncated,
			total->amount,
		};

		wire_put_number(&columns[KIND], row[KIND]);
		wire_put_difference(&columns[WHO], row[WHO], before[WHO]);
		wire_put_difference(&columns[STACK], row[STACK], before[STACK]);
		wire_put_number(&columns[COUNT], row[COUNT]);
		wire_put_number(&columns[TRUNCATED], row[TRUNCATED]);
		wire_put_difference(&columns[AMOUNT], row[AMOUNT],
				    expected_amount(before, row[COUNT]));
		memcpy(before, row, sizeof(row));
	}
	for (size_t i = 0; i < COLUMNS; i++)
		put_part(&all, i, &columns[i]);
	return all;
}

byte_buffer summary_finish(struct summary_draft *draft, const struct digest *digest,
			   const struct stack_store *store)
{
	byte_buffer content = { 0 }, totals = pack_totals(draft, &digest->totals.others, store);

	put_part(&content, PART_DICTIONARY, &draft->definitions);
	put_part(&content, PART_RECORDS, &draft->records);
	put_part(&content, PART_TOTALS, &totals);
	totals = pack_totals(draft, &digest->totals.of_stacks, store);
	put_part(&content, PART_DICTIONARY_OF_STACKS, &draft->definitions);
	put_part(&content, PART_TOTALS_OF_STACKS, &totals);
	dictionary_writer_free(&draft->dictionary);
	return content;
}

static void load_records(struct wire in, struct decoder *decoder, struct ticks *ticks,
			 struct digest *digest)
{
	for (struct entry entry = { 0 }; entry_take(&in, &entry);) {
		uint64_t readings = wire_take_number(&entry.fields);
		uint64_t counted_ns = wire_take_difference(&entry.fields, entry.span_ns);

		if (!entry_is_event(&entry))
			continue;

		struct record record = entry_decode(decoder, &entry);
		if (digest) {
			digest_add(digest, &record);
		} else if (ticks_take_type(record.type)) {
			record.readings = readings;
			record.counted_ns = counted_ns;
			ticks_add(ticks, &record);
		}
	}
}

static uint32_t stack_of(const uint64_t *row, const struct dictionary_reader *dictionary,
			 enum sample_detail detail)
{
	if (detail == DETAIL_STACKS || row[KIND] == TOTAL_OF_WAITS)
		return dictionary_stack(dictionary, row[STACK]).id;
	return detail == DETAIL_FUNCTIONS ? dictionary_stack(dictionary, row[STACK]).function : 0;
}

static void load_totals(struct wire in, struct dictionary_reader *dictionary, struct digest *digest)
{
	struct wire columns[COLUMNS];
	uint64_t row[COLUMNS] = { 0 }, type;
	struct kept_total batch[TOTALS_AT_ONCE];
	size_t waiting = 0;

	for (size_t i = 0; i < COLUMNS; i++)
		if (!wire_take_entry(&in, &type, &columns[i]))
			return;
	while (wire_left(&columns[KIND])) {
		uint64_t count = wire_take_number(&columns[COUNT]);

		row[KIND] = wire_take_number(&columns[KIND]);
		row[WHO] = wire_take_difference(&columns[WHO], row[WHO]);
		row[STACK] = wire_take_difference(&columns[STACK], row[STACK]);
		row[AMOUNT] = wire_take_difference(&columns[AMOUNT], expected_amount(row, count));
		row[COUNT] = count;
		row[TRUNCATED] = wire_take_number(&columns[TRUNCATED]);
		if (row[KIND] >= TOTAL_KINDS || !count)
			continue;

		struct kept_total more = { total_key(row[KIND], row[WHO],
						     stack_of(row, dictionary, digest->detail)),
					   count, row[TRUNCATED], row[AMOUNT] };
		if (waiting == LENGTH(batch)) {
			totals_add(&digest->totals, batch, waiting);
			waiting = 0;
		}
		batch[waiting++] = more;
	}
	totals_add(&digest->totals, batch, waiting);
}

void summary_load(struct wire content, struct stack_store *store, struct ticks *ticks,
		  struct digest *digest)
{
	struct decoder decoder = { .dictionary.store = store };
	struct wire body;
	uint64_t part;

	while (wire_take_entry(&content, &part, &body)) {
		if (part == PART_DICTIONARY_OF_STACKS &&
		    (!digest || digest->detail != DETAIL_STACKS))
			break;
		if (part == PART_DICTIONARY || part == PART_DICTIONARY_OF_STACKS)
			dictionary_load(&decoder.dictionary, body);
		else if (part == PART_RECORDS)
			load_records(body, &decoder, ticks, digest);
		else if ((part == PART_TOTALS || part == PART_TOTALS_OF_STACKS) && digest)
			load_totals(body, &decoder.dictionary, digest);
	}
	decoder_free(&decoder);
}
