/* Names come from the target and can hold any bytes. These make them safe to show. */
#pragma once

#include <stddef.h>

/* A copy with U+FFFD in place of whatever is not UTF-8. The caller frees it. */
char *text_valid(const char *text);

/* The same, and also in place of characters that a terminal or an XML parser would act on. */
char *text_printable(const char *text);

/* The terminal columns that printable text takes. */
size_t text_columns(const char *text);

/* How many of its bytes fit in the columns, cut between characters. */
size_t text_fit(const char *text, size_t columns);

/* The words of a NULL-terminated list, joined so that a shell would split them back. Free it. */
char *text_shell_words(char *const *words);
