#include "import/line.h"

#include <string.h>
#include <utf8proc.h>

#include "base/array.h"

#define BYTE_ORDER_MARK 0xfeff
#define INTERRUPT "^C"
#define LONGEST_PROMPT 512

/* "$ ", "% ", "user@host:~$ ", "[root@host tmp]# " and the like. "# " may also be a comment. */
#define PROMPT                                                           \
	"^ *((\\([^)]*\\) )?(\\[[^]]*@[^]]*\\]|[[:alnum:]._-]+@[^$#%]*|" \
	"[[:alnum:]._-]+:[~/][^ ]* ?|(ba)?sh-[0-9.]+)[$#%] *|[$#%] ([a-z]|\\.?/))"

bool line_compile_prompt(regex_t *prompt)
{
	return regcomp(prompt, PROMPT, REG_EXTENDED) == 0;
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
		if (*at >= ' ' && *at <= '~') {
			*out++ = *at++;
			continue;
		}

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

/* A spreadsheet pads each row to the longest with empty cells. Returns whether there were any. */
static bool trim_end(char *text)
{
	size_t length = strlen(text);
	bool had_cells = false;

	while (length) {
		if (length > 2 && memcmp(text + length - 2, "\"\"", 2) == 0 &&
		    strchr(",;\t", text[length - 3]))
			length -= 2;
		else if (strchr(",; \t\f", text[length - 1]))
			had_cells |= strchr(",;", text[--length]) != NULL;
		else
			break;
	}
	text[length] = '\0';
	return had_cells;
}

static char *skip_marks(char *text)
{
	while (text[strspn(text, " ")] == '>')
		text = strchr(text, '>') + 1, text += *text == ' ';
	return strncmp(text, INTERRUPT, strlen(INTERRUPT)) == 0 ? text + strlen(INTERRUPT) : text;
}

/* A spreadsheet that took the whole line for one cell. */
static bool is_one_quoted_cell(const char *text)
{
	if (*text != '"')
		return false;
	while ((text = strchr(text + 1, '"')) && text[1] == '"')
		text++;
	return text && !text[1];
}

static void unquote(char *text)
{
	char *out = text;

	for (const char *at = text + 1; at[1]; at++)
		*out++ = *(at += *at == '"');
	*out = '\0';
}

static const char *typed_command(const regex_t *prompt, const char *text)
{
	regmatch_t match[6] = { { 0, (regoff_t)strnlen(text, LONGEST_PROMPT) } };

	if (!strpbrk(text, "$#%") || strncmp(text, "# started on", strlen("# started on")) == 0 ||
	    regexec(prompt, text, LENGTH(match), match, REG_STARTEND) != 0)
		return NULL;
	return text + (match[5].rm_so >= 0 ? match[5].rm_so : match[0].rm_eo);
}

bool line_clean(struct line *line, struct arena *arena, const char *start, const char *end,
		const regex_t *prompt)
{
	char *text = arena_alloc(arena, end - start + 1);

	line->text = "";
	if (!copy_plain(text, start, end))
		return false;
	if (trim_end(text))
		line->may_be_cut = false;
	text = skip_marks(text);
	if (is_one_quoted_cell(text)) {
		unquote(text);
		trim_end(text);
		line->may_be_cut = false;
	}
	line->text = text;
	line->command = typed_command(prompt, text);
	return true;
}
