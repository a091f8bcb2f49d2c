/*
 * By the time that someone asks which instruction is slow, the program has often been rebuilt, or
 * is on another machine. So hot code is disassembled while it is at hand, and the recording holds
 * the text, which any build of whystall can show.
 *
 * Functions are cut into pieces, so that a huge one costs only its hot parts. The more pieces have
 * been recorded, the more samples the next one needs, which leaves room for what gets hot late.
 */
#include "collect/sampler/code.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "symbols/body.h"
#include "symbols/disassemble.h"

#define PIECE_BYTES 2048
#define PIECES_IN_FUNCTION 128
#define MOST_RECORDED 256
#define MOST_COUNTED 65536
#define FIRST_HITS_NEEDED 3
#define PIECES_PER_FURTHER_HIT 2

struct piece {
	unsigned hits;
	bool done;
};

typedef ARRAY(char) line_list;
typedef ARRAY(uint64_t) number_list;

struct draft {
	struct space *space;
	struct function_body body;
	line_list instructions, names;
	struct table number_of_name;
	number_list sizes, lines, files, inlined;
};

static void add_line(line_list *list, const char *text)
{
	char *line = text_printable(text);
	size_t length = strlen(line);

	line[length++] = '\n';
	memcpy(array_extend(list, length), line, length);
	free(line);
}

static const char *finish_lines(line_list *list)
{
	*array_push(list) = '\0';
	return list->items;
}

static uint64_t number_of(struct draft *draft, const char *name)
{
	if (!*name)
		return 0;

	uint64_t *number = table_get(&draft->number_of_name, name, strlen(name), sizeof(*number));

	if (!*number) {
		*number = table_count(&draft->number_of_name);
		add_line(&draft->names, name);
	}
	return *number;
}

static void add_text(struct draft *draft, const struct disassembly *instruction)
{
	const struct function_body *body = &draft->body;
	uint64_t target = instruction->target - body->file_address + body->start;
	struct description callee;
	char text[2 * sizeof(instruction->text)];

	if (!instruction->target || (body->start <= target && target < body->end)) {
		add_line(&draft->instructions, instruction->text);
		return;
	}
	space_describe(draft->space, target, &callee);
	snprintf(text, sizeof(text), "%s <%.100s>", instruction->text,
		 callee.frames[callee.count - 1].function);
	add_line(&draft->instructions, text);
}

static void add_instruction(struct draft *draft, size_t at, const struct disassembly *instruction)
{
	struct description place;

	add_text(draft, instruction);
	space_describe(draft->space, draft->body.start + at, &place);
	*array_push(&draft->sizes) = instruction->size;
	*array_push(&draft->lines) = place.frames[0].line;
	*array_push(&draft->files) = number_of(draft, place.frames[0].file);
	*array_push(&draft->inlined) =
		place.count > 1 ? number_of(draft, place.frames[0].function) : 0;
}

/* Only the function's start is sure to begin an instruction. Returns where the first one is. */
static size_t add_instructions(struct draft *draft, size_t from)
{
	const struct function_body *body = &draft->body;
	size_t size = MIN(body->end - body->start, from + PIECE_BYTES + INSTRUCTION_MAX_BYTES);
	uint8_t *bytes = alloc_zeroed(size, 1);
	size_t end = function_body_read(body, draft->space, bytes, size)
			     ? MIN(size, from + PIECE_BYTES)
			     : 0;
	struct disassembly instruction;
	size_t first = 0;

	for (size_t at = 0;
	     at < end && disassemble(&instruction, bytes + at, size - at, body->file_address + at);
	     at += instruction.size) {
		if (at < from)
			first = at + instruction.size;
		else
			add_instruction(draft, at, &instruction);
	}
	free(bytes);
	return first;
}

static struct counts as_counts(const number_list *numbers)
{
	return (struct counts){ numbers->items, numbers->count };
}

static void put_draft(struct draft *draft, size_t first, struct writer *writer)
{
	struct description place;

	space_describe(draft->space, draft->body.start + first, &place);

	struct record record = {
		.type = RECORD_CODE,
		.time_ns = clock_now_ns(),
		.code = {
			.module = place.module,
			.build_id = place.build_id,
			.offset = place.offset,
			.address = draft->body.file_address + first,
			.function = place.frames[place.count - 1].function,
			.folder = function_body_source_folder(&draft->body, draft->space),
			.instructions = finish_lines(&draft->instructions),
			.names = finish_lines(&draft->names),
			.sizes = as_counts(&draft->sizes),
			.lines = as_counts(&draft->lines),
			.files = as_counts(&draft->files),
			.inlined = as_counts(&draft->inlined),
		},
	};

	writer_put(writer, &record);
}

static void record_piece(struct draft *draft, size_t from, struct writer *writer)
{
	size_t first = add_instructions(draft, from);

	if (draft->sizes.count)
		put_draft(draft, first, writer);
	array_free(&draft->instructions);
	array_free(&draft->names);
	table_free(&draft->number_of_name);
	array_free(&draft->sizes);
	array_free(&draft->lines);
	array_free(&draft->files);
	array_free(&draft->inlined);
}

static void forget_cold_pieces(struct hot_code *hot)
{
	table_each(struct piece, piece, &hot->pieces)
		if (!piece->done)
			table_remove(&hot->pieces, piece);
}

void hot_code_hit(struct hot_code *hot, struct space *space, uint64_t address,
		  struct writer *writer)
{
	struct function_body body;

	if (hot->recorded == MOST_RECORDED || !function_body_find(&body, space, address))
		return;

	size_t index = (address - body.start) / PIECE_BYTES;
	if (index >= PIECES_IN_FUNCTION)
		return;
	if (table_count(&hot->pieces) > MOST_COUNTED)
		forget_cold_pieces(hot);

	uint64_t key[] = { body.key.owner, body.key.offset, index };
	struct piece *piece = table_get(&hot->pieces, key, sizeof(key), sizeof(*piece));

	if (piece->done ||
	    ++piece->hits < FIRST_HITS_NEEDED + hot->recorded / PIECES_PER_FURTHER_HIT)
		return;
	piece->done = true;
	hot->recorded++;
	record_piece(&(struct draft){ .space = space, .body = body }, index * PIECE_BYTES, writer);
}

void hot_code_free(struct hot_code *hot)
{
	table_free(&hot->pieces);
}
