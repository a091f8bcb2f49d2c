/* Another tool's output as a person passed it on: its lines, or an open perf.data. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/array.h"
#include "base/error.h"
#include "import/line.h"

#define PERF_MAGIC_BYTES 8

/* The lines that are a tool's, and could not be read whole. The report names the first. */
struct doubts {
	size_t lines;
	const struct line *first;
	const char *why;
};

struct document {
	const char *name;
	ARRAY(struct line) lines;
	struct arena memory; /* readers may use it too */
	struct doubts doubts;

	/* A perf.data has no lines. It is left open, just past its magic number. */
	FILE *binary;
	char magic[PERF_MAGIC_BYTES];
};

/* Takes UTF-8 or perf.data. "-" is standard input. Free the document even after an error. */
int document_load(struct document *document, const char *path, struct error *err);
void document_free(struct document *document);

/* It reads nothing from a pipe. */
bool document_is_perf_data(const char *path);

/* Whether it is a perf.data in the form of a folder, and so one document. */
bool document_is_folder(const char *path);

/* The first line that holds the text, or NULL. */
const struct line *document_find(const struct document *document, const char *text);

/* Whether some line passes. What the test takes from the document's memory does not outlast it. */
typedef bool line_test(struct document *document, const struct line *line);
bool document_any(struct document *document, line_test *test);

/* For what is left out of a line without spoiling the rest. why follows "line N ". */
#define MAY_BE_CUT "has no line end, so its last figure may be cut short"
#define NO_NUMBER "has a cell that should be a number and is not"
void document_doubt(struct document *document, const struct line *line, const char *why);

/* As error_set() with EINVAL, with "NAME, line N: " in front. */
int document_error(const struct document *document, const struct line *line, struct error *err,
		   const char *format, ...) __attribute__((format(printf, 4, 5)));
