#include "import/document.h"

#include <errno.h>
#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <utf8proc.h>

#include "base/file.h"

#define MAX_DOCUMENT_MB 256
#define MAX_LINE_BYTES 65536
#define READ_BYTES 65536
#define BYTE_ORDER_MARK 0xfeff

/* "$ ", "% ", "user@host:~$ ", "[root@host tmp]# " and the like. "# " may also be a comment. */
#define PROMPT                                                           \
	"^ *((\\([^)]*\\) )?(\\[[^]]*@[^]]*\\]|[[:alnum:]._-]+@[^$#%]*|" \
	"[[:alnum:]._-]+:[~/][^ ]* ?|(ba)?sh-[0-9.]+)[$#%] *|[$#%] ([a-z]|\\.?/))"

typedef ARRAY(char) text_buffer;

static int read_all(text_buffer *bytes, FILE *in, const char *name, struct error *err)
{
	while (!feof(in)) {
		bytes->count -=
			READ_BYTES - fread(array_extend(bytes, READ_BYTES), 1, READ_BYTES, in);
		if (ferror(in))
			return error_errno(err, "cannot read %s", name);
		if (bytes->count > (size_t)MAX_DOCUMENT_MB << 20) {
			error_set(err, EFBIG, "%s is over %d MB", name, MAX_DOCUMENT_MB);
			error_remedy(err, "cut out the part that matters");
			return -EFBIG;
		}
	}
	return 0;
}

/* Returns the end of a colour code, a cursor movement or a window title. */
static const char *skip_escape(const char *at, const char *end)
{
	char kind = at < end ? *at++ : 0;

	if (kind == '(' && at < end)
		return at + 1;
	if (kind == '[')
		while (at < end && (*at++ < '@'))
			;
	if (kind == ']')
		while (at < end && *at != '\x1b' && *at++ != '\a')
			;
	return at;
}

/* Returns false if the bytes are not UTF-8 text. */
static bool copy_plain(char *out, const char *at, const char *end)
{
	while (at < end) {
		utf8proc_int32_t character;
		utf8proc_ssize_t size =
			utf8proc_iterate((const utf8proc_uint8_t *)at, end - at, &character);

		if (size <= 0 || character == 0)
			return false;
		if (utf8proc_category(character) == UTF8PROC_CATEGORY_ZS)
			*out++ = ' ';
		else if (character != '\x1b' && character != BYTE_ORDER_MARK)
			out = mempcpy(out, at, size);
		at = character == '\x1b' ? skip_escape(at + 1, end) : at + size;
	}
	return true;
}

static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(" \t\f", text[length - 1]))
		text[--length] = '\0';
	while (text[strspn(text, " ")] == '>')
		text = strchr(text, '>') + 1, text += *text == ' ';
	return text;
}

static const char *typed_command(const regex_t *prompt, const char *text)
{
	regmatch_t match[6];

	if (!strpbrk(text, "$#%") || strncmp(text, "# started on", strlen("# started on")) == 0 ||
	    regexec(prompt, text, LENGTH(match), match, 0) != 0)
		return NULL;
	return text + (match[5].rm_so >= 0 ? match[5].rm_so : match[0].rm_eo);
}

static int add_line(struct document *document, const char *start, const char *end,
		    const regex_t *prompt, struct error *err)
{
	struct line *line = array_push(&document->lines);

	*line = (struct line){ .text = "", .number = document->lines.count };

	char *text = arena_alloc(&document->memory, end - start + 1);
	if (!copy_plain(text, start, end)) {
		document_error(document, line, err,
			       "this is not a whystall recording, and not UTF-8 text");
		error_remedy(err, "if it is a tool's output, save it as UTF-8");
		return -EINVAL;
	}
	if (end - start > MAX_LINE_BYTES)
		return document_error(document, line, err, "it is over %d bytes long",
				      MAX_LINE_BYTES);
	line->text = trim(text);
	line->command = typed_command(prompt, line->text);
	return 0;
}

static int split_lines(struct document *document, const char *at, const char *end,
		       struct error *err)
{
	regex_t prompt;
	int rc = 0;

	if (regcomp(&prompt, PROMPT, REG_EXTENDED) != 0)
		return error_set(err, ENOMEM, "out of memory");
	while (rc == 0 && at < end) {
		const char *stop = at;

		while (stop < end && *stop != '\n' && *stop != '\r')
			stop++;
		rc = add_line(document, at, stop, &prompt, err);
		document->lines.items[document->lines.count - 1].may_be_cut = stop == end;
		while (stop < end && *stop == '\r')
			stop++;
		at = stop + (stop < end && *stop == '\n');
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

/* Profiles are large, and often arrive compressed. */
static int refuse_if_packed(const struct document *document, size_t size, struct error *err)
{
	static const struct {
		const char *magic, *tool;
	} packers[] = { { "\x1f\x8b", "gzip" },
			{ "\xfd\x37zXZ", "xz" },
			{ "\x28\xb5\x2f\xfd", "zstd" },
			{ "BZh91AY", "bzip2" } };

	for (size_t i = 0; i < LENGTH(packers); i++) {
		size_t length = strlen(packers[i].magic);

		if (size < length || memcmp(document->magic, packers[i].magic, length) != 0)
			continue;
		error_set(err, EINVAL, "%s is compressed", document->name);
		error_remedy(err, "unpack it with '%s -d'", packers[i].tool);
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

	int rc = refuse_if_packed(document, peeked, err)
			 ?: read_all(&bytes, in, document->name, err);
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
