/* Appends records to a recording. Any thread may put; one thread flushes and closes. */
#pragma once

#include "base/error.h"
#include "recording/record.h"

struct writer;

/* Takes over fd, which may be a pipe, and writes the file's header. */
int writer_open(struct writer **out, int fd, struct error *err);

/* Each host of a recording has a writer, on one thread and one file offset. Host 0's comes first.
 */
int writer_open_for_host(struct writer **out, int fd, uint16_t host, struct error *err);

/*
 * Copies the record into memory and never waits for the disk. A description that says nothing
 * new is dropped, so a source need not remember what it has said.
 */
void writer_put(struct writer *writer, const struct record *record);

/* Stops repeating the description with this record's key in later segments. */
void writer_retire(struct writer *writer, const struct record *record);
void writer_retire_all(struct writer *writer);

/* The same for each description of a process or thread that has gone without its source saying. */
void writer_retire_gone(struct writer *writer);

/* Shorter segments, for a recording whose oldest are dropped. Their size is judged at each flush.
 */
void writer_limit_segments(struct writer *writer, uint64_t most_ns, uint64_t most_bytes);

/* For a recording that stays in memory: time alone starts no segment, and nothing is summed. */
void writer_lengthen_segments(struct writer *writer);

/* Gets the whole chunks of each flush, even if there are none. */
typedef int chunk_sink(void *context, const void *chunks, size_t size, struct error *err);

/* From now on, flushes go there in place of the descriptor. */
void writer_divert(struct writer *writer, chunk_sink *sink, void *context);

/* Writes all the bytes, as a flush does. */
int chunks_write(int fd, const void *bytes, size_t size, struct error *err);

/* Writes out what was put. After one failure every later flush fails too. */
int writer_flush(struct writer *writer, struct error *err);

/* Flushes, and makes all that is written afterwards readable without what came before. */
int writer_end_segment(struct writer *writer, struct error *err);

/* Flushes and frees. Accepts NULL. */
int writer_close(struct writer *writer, struct error *err);
