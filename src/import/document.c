#include "import/document.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/slurp.h"
#include "recording/chunk.h"

#define MOST_TEXT_MB 256
#define MOST_LINES 10000000
#define MOST_LINE_MB 1
#define MOST_RETURNS 4
#define LINES_PER_SCRATCH 256

static const char *end_of_line(const char *at, const char *end)
{
	while (at < end && *at != '\n' && *at != '\r')
		at++;
	return at;
}

/* A terminal's log may have several returns before its one line feed. */
static const char *past_line_end(const char *stop, const char *end)
{
	const char *at = stop;

	while (at < end && *at == '\r' && at < stop + MOST_RETURNS)
		at++;
	return at < end && *at == '\n' ? at + 1 : stop + (stop < end);
}

static int check_line_count(const struct document *document, const char *at, const char *end,
			    struct error *err)
{
	for (size_t lines = 0; at < end; at = past_line_end(end_of_line(at, end), end)) {
		if (++lines > MOST_LINES) {
			error_set(err, EFBIG, "%s has over %d lines", document->name, MOST_LINES);
			error_remedy(err, "cut out the part that matters");
			return -EFBIG;
		}
	}
	return 0;
}

static int add_line(struct document *document, const char *start, const char *stop, bool is_ended,
		    const regex_t *prompt, struct error *err)
{
	struct line *line = array_push(&document->lines);

	*line = (struct line){ "", document->lines.count, .may_be_cut = !is_ended };
	if (stop - start > MOST_LINE_MB << 20) {
		document_error(document, line, err, "it is over %d MB long", MOST_LINE_MB);
		error_remedy(err, "give the output with the line ends that its tool printed");
		return -EFBIG;
	}
	if (line_clean(line, &document->memory, start, stop, prompt))
		return 0;
	document_error(document, line, err, "this is not a whystall recording, and not UTF-8 text");
	error_remedy(err, "if it is a tool's output, " SAVE_AS_UTF_8);
	return -EINVAL;
}

static int split_lines(struct document *document, const char *at, const char *end,
		       struct error *err)
{
	regex_t prompt;
	int rc = end - at > MOST_LINES ? check_line_count(document, at, end, err) : 0;

	if (!line_compile_prompt(&prompt))
		return error_set(err, ENOMEM, "out of memory");
	while (rc == 0 && at < end) {
		const char *stop = end_of_line(at, end);

		rc = add_line(document, at, stop, stop < end, &prompt, err);
		at = past_line_end(stop, end);
	}
	regfree(&prompt);
	return rc;
}

/* In this byte order, in the other, and of the first version. */
static bool is_perf_magic(const char *bytes, ssize_t size)
{
	return size == PERF_MAGIC_BYTES &&
	       (memcmp(bytes, "PERFILE2", size) == 0 || memcmp(bytes, "2ELIFREP", size) == 0 ||
		memcmp(bytes, "PERFFILE", size) == 0);
}

bool document_is_perf_data(const char *path)
{
	char magic[PERF_MAGIC_BYTES + 1];
	struct stat status;

	if (stat(path, &status) < 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		return false;
	return is_perf_magic(magic, file_read(magic, sizeof(magic), "%s%s", path,
					      S_ISDIR(status.st_mode) ? "/data" : ""));
}

bool document_is_folder(const char *path)
{
	char *folder = alloc_printf("%s/", path);
	bool is_one = document_is_perf_data(folder);

	free(folder);
	return is_one;
}

static int refuse_binary(const struct document *document, size_t size, struct error *err)
{
	static const struct {
		const char *magic, *what, *remedy;
	} kinds[] = {
		{ "\x1f\x8b", "compressed", "unpack it with 'gzip -d'" },
		{ "\xfd\x37zXZ", "compressed", "unpack it with 'xz -d'" },
		{ "\x28\xb5\x2f\xfd", "compressed", "unpack it with 'zstd -d'" },
		{ "BZh91AY", "compressed", "unpack it with 'bzip2 -d'" },
		{ "PK\x03\x04", "a workbook or a zip archive", "save it as CSV, or unpack it" },
		{ FILE_MAGIC, "a recording, which cannot be read as a stream", "name its file" },
	};

	for (size_t i = 0; i < LENGTH(kinds); i++) {
		size_t length = strlen(kinds[i].magic);

		if (size < length || memcmp(document->magic, kinds[i].magic, length) != 0)
			continue;
		error_set(err, EINVAL, "%s is %s", document->name, kinds[i].what);
		error_remedy(err, "%s", kinds[i].remedy);
		return -EINVAL;
	}
	return 0;
}

int document_load(struct document *document, const char *path, struct error *err)
{
	bool is_stdin = strcmp(path, "-") == 0;
	text_buffer bytes = { 0 };

	*document = (struct document){ .name = is_stdin ? "standard input" : path };
	if (!is_stdin && document_is_folder(path))
		path = arena_printf(&document->memory, "%s/data", path);

	FILE *in = is_stdin ? stdin : fopen(path, "re");
	if (!in)
		return error_errno(err, "cannot open %s", path);

	size_t peeked = fread(document->magic, 1, PERF_MAGIC_BYTES, in);
	if (is_perf_magic(document->magic, (ssize_t)peeked)) {
		document->binary = in;
		return 0;
	}
	memcpy(array_extend(&bytes, peeked), document->magic, peeked);

	int rc = refuse_binary(document, peeked, err)
			 ?: slurp_text(&bytes, in, document->name, MOST_TEXT_MB, err);
	if (rc == 0 && bytes.count)
		rc = split_lines(document, bytes.items, bytes.items + bytes.count, err);
	array_free(&bytes);
	if (!is_stdin)
		fclose(in);
	return rc;
}

void document_free(struct document *document)
{
	if (document->binary && document->binary != stdin)
		fclose(document->binary);
	array_free(&document->lines);
	arena_free(&document->memory);
}

const struct line *document_find(const struct document *document, const char *text)
{
	array_each(line, &document->lines)
		if (strstr(line->text, text))
			return line;
	return NULL;
}

bool document_any(struct document *document, line_test *test)
{
	struct arena kept = document->memory;
	bool found = false;

	document->memory = (struct arena){ 0 };
	for (size_t i = 0; i < document->lines.count && !found; i++) {
		found = test(document, &document->lines.items[i]);
		if (i % LINES_PER_SCRATCH == LINES_PER_SCRATCH - 1)
			arena_free(&document->memory);
	}
	arena_free(&document->memory);
	document->memory = kept;
	return found;
}

void document_doubt(struct document *document, const struct line *line, const char *why)
{
	struct doubts *doubts = &document->doubts;

	if (line->is_doubted)
		return;
	document->lines.items[line->number - 1].is_doubted = true;
	if (!doubts->lines++ || line < doubts->first)
		*doubts = (struct doubts){ doubts->lines, line, why };
}

int document_error(const struct document *document, const struct line *line, struct error *err,
		   const char *format, ...)
{
	char problem[sizeof(err->message)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(problem, sizeof(problem), format, arguments);
	va_end(arguments);
	return error_set(err, EINVAL, "%s, line %zu: %s", document->name, line->number, problem);
}
