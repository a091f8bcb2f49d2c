/* Reads a recording, skipping what is damaged or unknown. All its text is valid UTF-8. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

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

/* Takes the file to end where there has been this much damage; 0 for no limit. */
int reader_adopt_within(struct reader **out, int fd, off_t most_damaged_bytes, const char *name,
			struct error *err);

/* One with no file, to be fed the chunks of one segment in the order written. */
struct reader *reader_new(void);

/* Visits the chunk's records. False if it is damaged. */
bool reader_feed(struct reader *reader, const struct chunk_header *header, const void *payload,
		 record_visitor *visit, void *context);

/* A reader shows the first host alone, since another's threads and clock are not its own. */
size_t reader_host_count(const struct reader *reader);
int reader_open_host(struct reader **out, const struct reader *reader, uint16_t host,
		     struct error *err);

/* One of the same chunks, for another thread. NULL if no more files can be opened. */
struct reader *reader_copy(const struct reader *reader);

void reader_close(struct reader *reader);

/* From the earliest record to the latest; zero if there are none. */
struct time_range reader_extent(const struct reader *reader);

/* Visits descriptions in the order written. Those that segments repeat may come again. */
void reader_descriptions(struct reader *reader, record_visitor *visit, void *context);

/*
 * Visits the events from from_ns up to but not including to_ns. One with a span belongs where
 * its middle is, so that adjacent ranges share no event and miss none.
 */
void reader_events(struct reader *reader, struct time_range range, record_visitor *visit,
		   void *context);

/* The most that reader_sum() visits whole. They are the longest. */
#define SUMMED_SLOW_CALLS 1000 /* of each function */
#define SUMMED_GAPS 2000

enum total_kind {
	TOTAL_OF_STACK,
	TOTAL_OF_THREAD, /* who is its id; the stack is one function, in which the samples ended */
	TOTAL_OF_CPU,	 /* who is its number; there is only a count */
	TOTAL_OF_WAITS,	 /* who is the thread; older summaries have 0, for all of them together */
	TOTAL_OF_EVENT,	 /* who is the sampled event's id */
	TOTAL_KINDS
};

/* Samples or waits, summed. The first three kinds are sums of the same samples. */
struct stack_total {
	enum total_kind kind;
	uint64_t who;
	const struct stack *stack;
	uint64_t count, truncated;
	uint64_t amount; /* their periods, or spans */
};

/* How much of samples is told apart. Each takes far less work than the one before. */
enum sample_detail {
	DETAIL_STACKS,
	DETAIL_FUNCTIONS, /* there is no TOTAL_OF_STACK */
	DETAIL_COUNTS,	  /* nor that, and all samples are in UNREAD_FUNCTION */
	DETAIL_NONE,	  /* only ticks are read, which is enough to find phases */
};

#define UNREAD_FUNCTION "[unread]"

typedef bool thread_test(void *context, uint64_t tid);

struct summing {
	uint64_t origin_ns, interval_ns; /* ticks are merged within these intervals */
	record_visitor *visit;
	void (*visit_total)(void *context, const struct stack_total *total);
	/* Whose stacks, slow calls and gaps count; NULL for all, which is far quicker. */
	thread_test *wants;
	enum sample_detail detail;
	void *context;
};

static inline uint64_t summing_interval(const struct summing *summing, uint64_t time_ns)
{
	return time_ns > summing->origin_ns ? (time_ns - summing->origin_ns) / summing->interval_ns
					    : 0;
}

bool reader_is_long(const struct reader *reader);

/* Whether the recording is long, and the range has too many events to visit quickly. */
bool reader_is_crowded(const struct reader *reader, struct time_range range);

/*
 * Stands for reader_events(), in bounded memory and with the same sums. Ticks come merged, samples
 * and waits as totals, and other slow calls than the longest as dropped ones.
 */
void reader_sum(struct reader *reader, struct time_range range, const struct summing *summing);

/*
 * Visits all that reader_events() does, and then the totals of the samples. Whoever takes those
 * need not look into each sample's stack, which in a long recording is most of the work.
 */
void reader_tally(struct reader *reader, struct time_range range, const struct summing *summing);

/* How many chunks have turned out to be damaged so far. */
size_t reader_damage(const struct reader *reader);
