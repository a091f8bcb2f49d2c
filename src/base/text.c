#include "base/text.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

#include "base/alloc.h"

#define REPLACEMENT 0xfffd
#define REPLACEMENT_BYTES 3

static utf8proc_int32_t take_character(const char **text)
{
	utf8proc_int32_t character;
	utf8proc_ssize_t size =
		utf8proc_iterate((const utf8proc_uint8_t *)*text, strnlen(*text, 4), &character);

	*text += size > 0 ? size : 1;
	return size > 0 ? character : REPLACEMENT;
}

static bool is_printable(utf8proc_int32_t character)
{
	switch (utf8proc_category(character)) {
	case UTF8PROC_CATEGORY_CC:
	case UTF8PROC_CATEGORY_CF: /* includes the marks that reorder a line */
	case UTF8PROC_CATEGORY_ZL:
	case UTF8PROC_CATEGORY_ZP:
		return false;
	default:
		return character != 0xfffe && character != 0xffff;
	}
}

static char *copy_replacing(const char *text, bool printable_only)
{
	char *copy = alloc_zeroed(strlen(text) + 1, REPLACEMENT_BYTES);
	utf8proc_uint8_t *end = (utf8proc_uint8_t *)copy;

	while (*text) {
		utf8proc_int32_t character = take_character(&text);

		if (printable_only && !is_printable(character))
			character = REPLACEMENT;
		end += utf8proc_encode_char(character, end);
	}
	return copy;
}

char *text_valid(const char *text)
{
	return copy_replacing(text, false);
}

char *text_printable(const char *text)
{
	return copy_replacing(text, true);
}

size_t text_columns(const char *text)
{
	size_t columns = 0;

	while (*text)
		columns += utf8proc_charwidth(take_character(&text));
	return columns;
}

size_t text_fit(const char *text, size_t columns)
{
	const char *end = text;

	for (const char *next = text; *next; end = next) {
		size_t width = utf8proc_charwidth(take_character(&next));

		if (width > columns)
			break;
		columns -= width;
	}
	return end - text;
}

static void put_shell_word(FILE *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+=/.,:@%";

	if (*word && !word[strspn(word, plain)]) {
		fputs(word, out);
		return;
	}
	fputc('\'', out);
	for (; *word; word++) {
		if (*word == '\'')
			fputs("'\\'", out);
		fputc(*word, out);
	}
	fputc('\'', out);
}

char *text_shell_words(char *const *words)
{
	char *text;
	size_t size;
	FILE *out = alloc_check(open_memstream(&text, &size));

	for (char *const *word = words; *word; word++) {
		if (word != words)
			fputc(' ', out);
		put_shell_word(out, *word);
	}
	fclose(out);
	return text;
}
