/*
 * By the time that someone asks which instruction is slow, the program has often been rebuilt, or
 * is on another machine. So hot code is disassembled while it is at hand, and the recording holds
 * the text, which any build of whystall can show.
 *
 * Functions are cut into pieces, so that a huge one costs only its hot parts. The more pieces have
 * been recorded, the more samples the next one needs, which leaves room for what gets hot late.
 */
#include "stacks/code.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"
#include "recording/code_draft.h"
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

struct draft {
	struct space *space;
	struct function_body body;
	struct code_draft code;
};

static void add_instruction(struct draft *draft, size_t at, const struct disassembly *instruction)
{
	const struct function_body *body = &draft->body;
	uint64_t target = instruction->target - body->file_address + body->start;
	bool leaves = instruction->target && (target < body->start || body->end <= target);
	struct description place;
	const struct source_frame *inner = &place.frames[0];
	char text[2 * sizeof(instruction->text)];

	if (leaves) {
		space_describe(draft->space, target, &place);
		snprintf(text, sizeof(text), "%s <%.100s>", instruction->text,
			 place.frames[place.count - 1].function);
	}
	space_describe(draft->space, body->start + at, &place);
	code_draft_add(&draft->code,
		       (struct code_instruction){
			       leaves ? text : instruction->text, instruction->size, inner->file,
			       place.count > 1 ? inner->function : "", inner->line });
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

static void put_draft(struct draft *draft, size_t first, uint64_t time_ns, struct writer *writer)
{
	struct description place;

	space_describe(draft->space, draft->body.start + first, &place);

	struct record record = {
		.type = RECORD_CODE,
		.time_ns = time_ns,
		.code = {
			.module = place.module,
			.build_id = place.build_id,
			.offset = place.offset,
			.address = draft->body.file_address + first,
			.function = place.frames[place.count - 1].function,
			.folder = function_body_source_folder(&draft->body, draft->space),
			.user = draft->body.author.user,
			.group = draft->body.author.group,
		},
	};

	code_draft_finish(&draft->code, &record.code);
	writer_put(writer, &record);
}

static void record_piece(struct draft *draft, size_t from, uint64_t time_ns, struct writer *writer)
{
	size_t first = add_instructions(draft, from);

	if (draft->code.sizes.count)
		put_draft(draft, first, time_ns, writer);
	code_draft_free(&draft->code);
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
	record_piece(&(struct draft){ .space = space, .body = body }, index * PIECE_BYTES,
		     hot->time_ns ?: clock_now_ns(), writer);
}

void hot_code_free(struct hot_code *hot)
{
	table_free(&hot->pieces);
}
