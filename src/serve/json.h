/* What the server's answers are built with, beyond the report's own. */
#pragma once

#include "present/json_parts.h"

/* For text that may not be UTF-8, as a file's name or a program's output. */
void put_any_text(json_t *object, const char *key, const char *text);

/* Adds "error", and "remedy" if there is one. */
void put_error(json_t *object, const struct error *err);
