/* One row of another tool's figures, on its way to becoming a record. */
#pragma once

#include "hardware/io.h"
#include "import/importer.h"

struct io_sample {
	uint64_t known;
	double values[IO_QUANTITIES];
	uint64_t end_ns;  /* from the start of the input */
	uint64_t span_ns; /* 0 if it is not known */
};

void sample_add(struct io_sample *sample, enum io_quantity quantity, double value);

/* Refuses a value that no machine could give. Puts nothing if the sample is empty. */
int sample_put(struct import *import, const struct io_meter_record *meter,
	       const struct io_sample *sample, const struct document *document,
	       const struct line *line, struct error *err);

/* A count as PCM prints it: "6940", or cut short with a power of 1000: "4498 M". */
bool pcm_number(const char *text, double *value);

/* The fields without the empty ones at either end, which borders and spreadsheets add. */
struct fields fields_trimmed(struct fields fields);

void note_cut_line(struct import *import, const struct document *document, const struct line *line);
