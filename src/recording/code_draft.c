#include "recording/code_draft.h"

#include "base/text.h"

static void add_line(code_text *list, const char *text)
{
	char *line = text_printable(text);
	size_t length = strlen(line);

	line[length++] = '\n';
	memcpy(array_extend(list, length), line, length);
	free(line);
}

static const char *finish_lines(code_text *list)
{
	*array_push(list) = '\0';
	return list->items;
}

static uint64_t number_of(struct code_draft *draft, const char *name)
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

void code_draft_add(struct code_draft *draft, struct code_instruction instruction)
{
	add_line(&draft->instructions, instruction.text);
	*array_push(&draft->sizes) = instruction.size;
	*array_push(&draft->lines) = instruction.line;
	*array_push(&draft->files) = number_of(draft, instruction.file);
	*array_push(&draft->inlined) = number_of(draft, instruction.inlined);
}

static struct counts as_counts(const code_column *column)
{
	return (struct counts){ column->items, column->count };
}

void code_draft_finish(struct code_draft *draft, struct code_record *code)
{
	code->instructions = finish_lines(&draft->instructions);
	code->names = finish_lines(&draft->names);
	code->sizes = as_counts(&draft->sizes);
	code->lines = as_counts(&draft->lines);
	code->files = as_counts(&draft->files);
	code->inlined = as_counts(&draft->inlined);
}

void code_draft_free(struct code_draft *draft)
{
	array_free(&draft->instructions);
	array_free(&draft->names);
	table_free(&draft->number_of_name);
	array_free(&draft->sizes);
	array_free(&draft->lines);
	array_free(&draft->files);
	array_free(&draft->inlined);
}
