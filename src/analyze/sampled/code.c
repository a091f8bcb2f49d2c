#include "analyze/sampled/code.h"

#include "base/hash.h"

/* Twice what a collector records. */
#define MOST_PIECES 512
#define MOST_INSTRUCTIONS 4096

typedef ARRAY(const char *) line_list;

static line_list split_lines(struct arena *memory, const char *text)
{
	line_list lines = { 0 };

	for (char *rest = arena_string(memory, text); rest && *rest;)
		*array_push(&lines) = strsep(&rest, "\n");
	return lines;
}

static const char *numbered(const line_list *lines, uint64_t number)
{
	return number && number <= lines->count ? lines->items[number - 1] : "";
}

static void read_instructions(struct code_piece *piece, const struct code_record *record,
			      struct arena *memory)
{
	line_list texts = split_lines(memory, record->instructions);
	line_list names = split_lines(memory, record->names);
	uint64_t at = 0;

	piece->count = record->sizes.count;
	piece->instructions = arena_alloc(memory, piece->count * sizeof(*piece->instructions));
	for (size_t i = 0; i < piece->count; at += record->sizes.items[i++])
		piece->instructions[i] = (struct instruction){
			.offset = record->offset + at,
			.address = record->address + at,
			.size = record->sizes.items[i],
			.text = numbered(&texts, i + 1),
			.file = numbered(&names, counts_at(record->files, i)),
			.author = { record->user, record->group },
			.line = counts_at(record->lines, i),
			.inlined = numbered(&names, counts_at(record->inlined, i)),
		};
	array_free(&texts);
	array_free(&names);
}

void code_store_add(struct code_store *store, const struct code_record *record)
{
	uint64_t key[] = { hash_bytes(record->module, strlen(record->module)),
			   hash_bytes(record->build_id, strlen(record->build_id)), record->offset };

	if (table_count(&store->pieces) == MOST_PIECES || record->sizes.count > MOST_INSTRUCTIONS)
		return;

	struct code_piece *piece = table_get(&store->pieces, key, sizeof(key), sizeof(*piece));
	if (piece->module)
		return;
	piece->module = arena_string(&store->memory, record->module);
	piece->build_id = arena_string(&store->memory, record->build_id);
	piece->function = arena_string(&store->memory, record->function);
	piece->folder = arena_string(&store->memory, record->folder);
	read_instructions(piece, record, &store->memory);
}

void code_store_free(struct code_store *store)
{
	table_free(&store->pieces);
	arena_free(&store->memory);
}
