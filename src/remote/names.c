#include "remote/names.h"

#include "recording/schema.h"

static const struct stack *add_frames(struct namer *namer, const struct stack *stack,
				      const struct frame *given)
{
	struct description found;

	if (*given->file || given->flags & (FRAME_KERNEL | FRAME_INLINED) ||
	    !debug_shelf_describe(namer->shelf, given->module, given->build_id,
				  given->offset + given->bias, &found))
		return stack_pool_call(&namer->pool, stack, stack_pool_frame(&namer->pool, given));
	for (size_t i = found.count; i-- > 0;) {
		struct frame frame = *given;

		frame.function = found.frames[i].function;
		frame.file = found.frames[i].file;
		frame.line = found.frames[i].line;
		frame.flags = i == found.count - 1 ? 0 : FRAME_INLINED;
		stack = stack_pool_call(&namer->pool, stack,
					stack_pool_frame(&namer->pool, &frame));
	}
	return stack;
}

static const struct stack *rename_stack(struct namer *namer, const struct stack *given)
{
	/* The id 0 stands for no stack, since a stream has no damage. */
	if (!given || !given->id)
		return NULL;

	const struct stack *stack = *array_slot(&namer->stacks, given->id);

	if (!stack)
		stack = add_frames(namer, rename_stack(namer, given->caller), given->frame);
	return namer->stacks.items[given->id] = stack;
}

static void rename_code(struct namer *namer, struct code_record *code)
{
	struct description place;
	uint64_t address = code->address;

	if (code->lines.count ||
	    !debug_shelf_describe(namer->shelf, code->module, code->build_id, address, &place))
		return;
	code->function = arena_string(&namer->strings, place.frames[place.count - 1].function);
	code->folder =
		debug_shelf_source_folder(namer->shelf, code->module, code->build_id, address);

	char *texts = arena_string(&namer->strings, code->instructions);

	code_draft_free(&namer->code);
	for (size_t i = 0; i < code->sizes.count; address += code->sizes.items[i++]) {
		const struct source_frame *inner = &place.frames[0];

		debug_shelf_describe(namer->shelf, code->module, code->build_id, address, &place);
		code_draft_add(&namer->code,
			       (struct code_instruction){ strsep(&texts, "\n") ?: "",
							  code->sizes.items[i], inner->file,
							  place.count > 1 ? inner->function : "",
							  inner->line });
	}
	code_draft_finish(&namer->code, code);
}

void namer_rename(struct namer *namer, struct record *record)
{
	const struct schema *schema = schema_of(record->type);

	for (size_t i = 0; i < schema->field_count; i++) {
		const struct stack **stack = (void *)((char *)record + schema->fields[i].offset);

		if (schema->fields[i].kind == FIELD_STACK)
			*stack = rename_stack(namer, *stack);
	}
	if (record->type == RECORD_CODE)
		rename_code(namer, &record->code);
}

void namer_clear(struct namer *namer)
{
	stack_pool_free(&namer->pool);
	array_free(&namer->stacks);
	code_draft_free(&namer->code);
	arena_free(&namer->strings);
}
