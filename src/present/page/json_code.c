/* What the page shows of hot functions: their instructions, their source, and their colours. */
#include <inttypes.h>

#include "analyze/sampled/events.h"
#include "base/array.h"
#include "present/flame_palette.h"
#include "present/page/parts.h"
#include "present/sampled/source_text.h"

/* A recording may name any file, and a page gets passed on. */
static bool is_source(const char *path)
{
	static const char *const endings[] = {
		".c",	".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".tcc", ".inc", ".ipp",
		".inl", ".S", ".s",  ".asm", ".rs",  ".go", ".zig", ".d",   ".f",   ".f90", ".adb",
	};

	for (size_t i = 0; i < LENGTH(endings); i++)
		if (strcmp(strrchr(path, '.') ?: "", endings[i]) == 0)
			return true;
	return false;
}

static void put_source(json_t *files, struct source_texts *texts, const char *folder,
		       const struct instruction *instruction)
{
	const char *file = instruction->file;
	const char *text = is_source(file) ? source_text(texts, folder, file, instruction->author,
							 instruction->line)
					   : "";
	char line[24];

	if (!*text)
		return;
	snprintf(line, sizeof(line), "%" PRIu64, instruction->line);
	put_text(json_object_get(files, file) ?: put_object(files, file), line, text);
}

static void put_piece(json_t *object, const struct code_piece *piece)
{
	json_t *sizes = put_array(object, "sizes"), *texts = put_array(object, "texts");
	json_t *files = put_array(object, "files"), *lines = put_array(object, "lines");
	char address[24]; /* as text, since the kernel's are too large for a double */

	snprintf(address, sizeof(address), "0x%" PRIx64, piece->instructions[0].address);
	put_text(object, "function", piece->function);
	put_text(object, "path", piece->module);
	put_count(object, "offset", piece->instructions[0].offset);
	put_text(object, "address", address);
	for (size_t i = 0; i < piece->count; i++) {
		const struct instruction *instruction = &piece->instructions[i];

		json_array_append_new(sizes, json_integer((json_int_t)instruction->size));
		json_array_append_new(lines, json_integer((json_int_t)instruction->line));
		json_array_append_new(texts, json_string(instruction->text));
		json_array_append_new(files, json_string(instruction->file));
	}
}

static void put_colours(json_t *code, const struct profile *profile)
{
	struct flame_palette palette = flame_palette_choose(profile);
	json_t *modules = put_array(code, "coloured_modules"),
	       *bands = put_array(code, "ipc_bands");

	for (size_t i = 0; i < palette.module_count; i++)
		json_array_append_new(modules, json_string(palette.modules[i]));
	for (size_t i = 0; i < FLAME_IPC_BANDS; i++) {
		json_t *band = push_object(bands);

		put_figure(band, "below", flame_ipc_bands(profile)[i].below);
		put_text(band, "label", flame_ipc_bands(profile)[i].label);
	}
}

void page_put_code(json_t *root, const struct report *report)
{
	struct source_texts texts = { .recorded_unix_ns = report->run.unix_time_ns };
	json_t *code = put_object(root, "code");
	json_t *pieces = put_array(code, "pieces"), *sources = put_object(code, "sources");

	put_colours(code, &report->profile);
	if (!report->event_profiles)
		return;
	table_each(struct code_piece, piece, &report->event_profiles->code.pieces) {
		if (piece->count)
			put_piece(push_object(pieces), piece);
		for (size_t i = 0; i < piece->count; i++)
			put_source(sources, &texts, piece->folder, &piece->instructions[i]);
	}
	put_text(code, "changed_source", texts.changed);
	put_text(code, "withheld_source", texts.withheld);
	source_texts_free(&texts);
}
