/* What the harnesses share. docs/development.md says how to run them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/array.h"
#include "base/error.h"

struct reader;
struct selection;

/* Between the parts of an input that stands for several files. */
#define NEXT_FILE "\n--next-file\n"

struct input {
	const uint8_t *bytes;
	size_t size;
};

struct target {
	const char *name; /* also that of its folder of seeds */
	void (*run)(struct input input);
	const struct importer *importer; /* in place of run */
};

/* Ends with one that has no name. */
extern const struct target targets[];

void target_run(const struct target *target, struct input input);

void fuzz_importer(const struct importer *importer, struct input input);
void fuzz_link(struct input input);
void fuzz_metrics(struct input input);
void fuzz_recording(struct input input);
void fuzz_request(struct input input);
void fuzz_unwind(struct input input);
void fuzz_values(struct input input);

/* Takes the bytes up to the next separator, or all that are left. */
struct input input_take(struct input *input, const char *separator);

/* Harnesses are steered by words, so that an input stays a file that whystall itself can read. */
bool input_has(struct input input, const char *word);

bool input_starts_with(struct input input, const char *prefix);

/* Up to the first zero. The caller frees it. */
char *input_text(struct input input);

/* Between these two, only what file_make() made can be opened. The second removes those. */
void files_confine(void);
void files_release(void);

/* Returns its path. Every path that ends in the name leads to it. */
const char *file_make(const char *name, struct input content);

/* Builds the report, judges it, and writes it as text and JSON, and perhaps in all other ways. */
void report_on(struct reader *reader, const struct selection *selection, bool in_every_way);

/* For what must hold whatever the input. */
#define EXPECT(condition) \
	((condition) ? (void)0 : (fprintf(stderr, "not so: %s\n", #condition), abort()))
