/* Reads a recording, skipping what is damaged or unknown. All its text is valid UTF-8. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "recording/record.h"

struct chunk_header;
struct reader;

/* A record's strings and counts last only for the call. Its stack lasts as long as the reader. */
typedef void record_visitor(void *context, const struct record *record);

struct time_range {
	uint64_t from_ns;
	uint64_t to_ns;
};

/* Whether it is a file that starts as a recording does. A pipe is not, and is left unread. */
bool reader_recognises(const char *path);

int reader_open(struct reader **out, const char *path, struct error *err);

/* The same for an open file, which it takes over. name is for messages. */
int reader_adopt(struct reader **out, int fd, const char *name, struct error *err);

/* One with no file, to be fed the chunks of one segment in the order written. */
struct reader *reader_new(void);

/* Visits the chunk's records. False if it is damaged. */
bool reader_feed(struct reader *reader, const struct chunk_header *header, const void *payload,
		 record_visitor *visit, void *context);

/* A reader shows the first host alone, since another's threads and clock are not its own. */
size_t reader_host_count(const struct reader *reader);
int reader_open_host(struct reader **out, const struct reader *reader, uint16_t host,
		     struct error *err);

void reader_close(struct reader *reader);

/* From the earliest record to the latest; zero if there are none. */
struct time_range reader_extent(const struct reader *reader);

/* Visits every description in the order written, those that segments repeat included. */
void reader_descriptions(struct reader *reader, record_visitor *visit, void *context);

/*
 * Visits the events from from_ns up to but not including to_ns. One with a span belongs where
 * its middle is, so that adjacent ranges share no event and miss none.
 */
void reader_events(struct reader *reader, struct time_range range, record_visitor *visit,
		   void *context);

/* How many chunks have turned out to be damaged so far. */
size_t reader_damage(const struct reader *reader);
