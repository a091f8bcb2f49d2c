/* A perf.data's records in the order that they were written, with the compressed ones unpacked. */
#pragma once

#include <zstd.h>

#include "import/perf_data/file.h"

struct perf_window {
	char *bytes;
	size_t start, end;
};

struct perf_stream {
	struct perf_file *file;
	bool has_hardware_trace;

	/* Private. */
	uint64_t unread_bytes, records;
	struct perf_window plain, unpacked;
	ZSTD_DCtx *decompressor;
	ZSTD_inBuffer packed;
};

void perf_stream_open(struct perf_stream *stream, struct perf_file *file);
void perf_stream_close(struct perf_stream *stream);

/* The record lasts until the next call. An early end sets the file's flaw. */
bool perf_stream_next(struct perf_stream *stream, struct perf_record *record);
