/* Reading the whole of a user's text file, which may be a pipe or a device that never ends. */
#pragma once

#include <stdio.h>

#include "base/array.h"
#include "base/error.h"

#define SAVE_AS_UTF_8 "save it as UTF-8"

typedef ARRAY(char) text_buffer;

/*
 * Appends the rest of the stream, or fails with EFBIG. It stops soon after a zero byte, which no
 * text holds, so the caller must refuse one.
 */
int slurp_text(text_buffer *text, FILE *in, const char *name, size_t most_mb, struct error *err);
