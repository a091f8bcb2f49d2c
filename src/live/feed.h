/*
 * An endless run that keeps only its last seconds. One thread collects and never waits for the
 * other, which takes the latest look and judges it as `report --from --to` would.
 */
#pragma once

#include "live/recorder.h"
#include "live/session.h"
#include "verdict/verdict.h"

struct feed;

/* The times are whole ticks. */
struct feed_pace {
	uint64_t interval_ns; /* between looks */
	uint64_t window_ns;   /* that each covers */
	bool with_news;
};

typedef ARRAY(struct reader *) reader_list;

/* A zeroed look is empty. */
struct look {
	struct reader *reader;
	struct report report;
	struct verdict verdict;

	/* Windows overlap and may be skipped. These hold each record since the last look once. */
	reader_list news;
};

/* Takes over the signals that end a run, so call it before starting threads. Close it either way.
 */
int feed_open(struct feed **out, const struct record_request *request, struct feed_pace pace,
	      struct error *err);

/* The same for connected hosts. It and feed_run() then return as the session does. */
int feed_open_remote(struct feed **out, struct session *session, struct error *err);

/* Collects until feed_stop(), a signal or the target's end, and disarms. */
int feed_run(struct feed *feed, struct error *err);

bool feed_target_ended(const struct feed *feed);

/* Accepts NULL. */
void feed_close(struct feed *feed);

/* The rest is for the other thread. This is readable when feed_take() has something to say. */
int feed_fd(const struct feed *feed);

/* Waits for a newer look and replaces this one. Returns 1, 0 if the run is over, or an error. */
int feed_take(struct feed *feed, struct look *look, struct error *err);

void feed_stop(void);

/* A recording that lists the machine's DPDK programs; the second is for --ssh. */
int programs_describe(struct reader **out, struct error *err);
int programs_stream(int fd, struct error *err);

void look_free(struct look *look);
