#include "live/feed.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "collect/dpdk/census.h"
#include "live/tail.h"
#include "verdict/phases.h"

#define HOLD_UP_NS (5 * TICK_NS)

/* In place of a window, marks the records that came since the last. */
#define NEWS ((struct time_range){ 0 })

struct offer {
	struct reader *reader;
	struct selection selection;
};

struct feed {
	struct recorder recorder;
	struct session *session; /* in its place, for a run on another host */
	int stream_fd;		 /* on that host, where looks go */
	struct feed_pace pace;
	struct tail tail;
	uint64_t due_ns;     /* where the next window ends, from the start of the run */
	uint64_t resumed_ns; /* likewise, where windows may start */
	int rc;
	struct error err;

	int wake_fd;
	pthread_mutex_t lock;
	struct offer latest;
	reader_list news;
	bool is_over;
};

/* A window drops the one before, if nobody has taken it. News is all kept. */
static void take_window(void *context, struct reader *reader, struct time_range window)
{
	struct feed *feed = context;

	pthread_mutex_lock(&feed->lock);
	if (window.to_ns == NEWS.to_ns) {
		*array_push(&feed->news) = reader;
	} else {
		reader_close(feed->latest.reader);
		feed->latest = (struct offer){
			reader, { .from_s = seconds(window.from_ns), .to_s = seconds(window.to_ns) }
		};
		eventfd_write(feed->wake_fd, 1);
	}
	pthread_mutex_unlock(&feed->lock);
}

static int send_window(struct feed *feed, size_t first_slice, struct time_range window)
{
	int rc = 0;

	for (size_t i = first_slice; rc == 0 && i < feed->tail.slices.count; i++) {
		const byte_buffer *chunks = &feed->tail.slices.items[i].chunks;

		rc = chunks_write(feed->stream_fd, chunks->items, chunks->count, &feed->err);
	}
	return rc ?: stream_mark(feed->stream_fd, MARK_WINDOW, window, &feed->err);
}

static int offer_news(struct feed *feed)
{
	size_t last = feed->tail.slices.count - 1;
	struct reader *news;

	if (feed->stream_fd)
		return send_window(feed, last, NEWS);

	int rc = chunks_in_memory(&news, "the last refresh", &feed->tail.slices.items[last].chunks,
				  &feed->err);
	if (rc == 0)
		take_window(feed, news, NEWS);
	return rc;
}

/* Times here are from the start of the run. */
static int offer_window(struct feed *feed, struct writer *writer, uint64_t to_ns,
			struct time_range tick)
{
	uint64_t from_ns = to_ns - MIN(to_ns - feed->resumed_ns, feed->pace.window_ns);

	/* A window must hold a slow tick whole, or it could hold no reading and seem idle. */
	if (tick.to_ns - tick.from_ns > 2 * TICK_NS && to_ns > tick.from_ns) {
		from_ns = MIN(from_ns, tick.from_ns);
		to_ns = tick.to_ns;
	}

	struct time_range window = { from_ns, to_ns };
	struct reader *reader;
	int rc = tail_read(&feed->tail, writer, feed->recorder.start_ns + from_ns, &reader,
			   &feed->err);

	if (rc < 0)
		return rc;
	if (feed->pace.with_news)
		rc = offer_news(feed);
	take_window(feed, reader, window);
	return rc == 0 && feed->stream_fd ? send_window(feed, 0, window) : rc;
}

static uint64_t step(void *context, struct writer *writer)
{
	struct feed *feed = context;
	uint64_t start_ns = feed->recorder.start_ns, age_ns = clock_now_ns() - start_ns;
	struct time_range tick;

	collector_last_tick(feed->recorder.collector, &tick.from_ns, &tick.to_ns);
	tick = (struct time_range){ tick.from_ns - start_ns, tick.to_ns - start_ns };

	uint64_t to_ns =
		MIN(age_ns - MIN(age_ns, COLLECTOR_LAG_NS), tick.to_ns) / TICK_NS * TICK_NS;
	bool has_just_resumed = feed->due_ns == feed->resumed_ns + feed->pace.interval_ns;

	if (to_ns < feed->due_ns)
		return start_ns + MAX(feed->due_ns + COLLECTOR_LAG_NS, age_ns + TICK_NS / 2);
	/* One reading spans a hold-up, such as Ctrl-Z, and would blur the figures. */
	if (to_ns > feed->due_ns + HOLD_UP_NS && !has_just_resumed)
		to_ns = feed->resumed_ns = (tick.to_ns / TICK_NS + 1) * TICK_NS;
	else
		feed->rc = offer_window(feed, writer, to_ns, tick);
	feed->due_ns = to_ns + feed->pace.interval_ns;
	return feed->rc < 0 ? COMPANION_DONE : start_ns + feed->due_ns + COLLECTOR_LAG_NS;
}

static int feed_new(struct feed **out, struct error *err)
{
	struct feed *feed = *out = alloc_zeroed(1, sizeof(*feed));

	pthread_mutex_init(&feed->lock, NULL);
	feed->wake_fd = eventfd(0, EFD_CLOEXEC);
	return feed->wake_fd < 0 ? error_errno(err, "cannot start the live view") : 0;
}

int feed_open(struct feed **out, const struct record_request *request, struct feed_pace pace,
	      struct error *err)
{
	int rc = feed_new(out, err);
	struct feed *feed = *out;
	struct record_request in_memory = *request;

	feed->pace = pace;
	feed->due_ns = pace.interval_ns;
	feed->stream_fd = request->stream_fd;
	in_memory.stream_fd = 0;
	in_memory.path = "/dev/null";
	in_memory.companion = (struct companion){ step, feed };
	rc = recorder_start(&feed->recorder, &in_memory, err) ?: rc;
	feed->tail.fd = feed->recorder.output.fd;
	if (rc == 0 && feed->stream_fd)
		rc = stream_mark(feed->stream_fd, MARK_STARTED, (struct time_range){ 0 }, err);
	return rc;
}

int feed_open_remote(struct feed **out, struct session *session, struct error *err)
{
	int rc = feed_new(out, err);

	(*out)->session = session;
	session->take_window = take_window;
	session->context = *out;
	return rc ?: session_start(session, "/dev/null", err);
}

int feed_run(struct feed *feed, struct error *err)
{
	int rc = feed->session ? session_run(feed->session, err)
			       : recorder_run(&feed->recorder, err);

	pthread_mutex_lock(&feed->lock);
	feed->is_over = true;
	eventfd_write(feed->wake_fd, 1);
	pthread_mutex_unlock(&feed->lock);
	if (feed->rc < 0)
		*err = feed->err;
	return feed->rc ?: rc;
}

bool feed_target_ended(const struct feed *feed)
{
	if (feed->session)
		return session_ended_by_itself(feed->session);
	return feed->recorder.reason == END_TARGET_EXITED;
}

static void close_readers(reader_list *readers)
{
	array_each(reader, readers)
		reader_close(*reader);
	array_free(readers);
}

void feed_close(struct feed *feed)
{
	if (!feed)
		return;
	if (!feed->session)
		recorder_free(&feed->recorder);
	tail_free(&feed->tail);
	reader_close(feed->latest.reader);
	close_readers(&feed->news);
	if (feed->wake_fd >= 0)
		close(feed->wake_fd);
	pthread_mutex_destroy(&feed->lock);
	free(feed);
}

int feed_fd(const struct feed *feed)
{
	return feed->wake_fd;
}

/* Its reader is NULL once the run is over. */
static struct offer await_offer(struct feed *feed, reader_list *news)
{
	struct pollfd wake = { feed->wake_fd, POLLIN, 0 };
	struct offer offer = { 0 };
	eventfd_t ignored;

	while (poll(&wake, 1, -1) <= 0)
		continue;
	pthread_mutex_lock(&feed->lock);
	if (!feed->is_over) {
		offer = feed->latest;
		feed->latest.reader = NULL;
		*news = feed->news;
		feed->news = (reader_list){ 0 };
		eventfd_read(feed->wake_fd, &ignored);
	}
	pthread_mutex_unlock(&feed->lock);
	return offer;
}

int feed_take(struct feed *feed, struct look *look, struct error *err)
{
	reader_list news = { 0 };
	struct offer offer = await_offer(feed, &news);

	if (!offer.reader)
		return 0;
	look_free(look);
	look->reader = offer.reader;
	look->news = news;

	int rc = report_build(&look->report, look->reader, &offer.selection, err);
	if (rc < 0)
		return rc;
	verdict_reach_by_phase(&look->verdict, &look->report,
			       &(struct report_origin){ &look->reader, 1, &offer.selection });
	return 1;
}

/* The collecting thread sleeps on its signals. */
void feed_stop(void)
{
	kill(getpid(), SIGTERM);
}

static int take_census(void *context, struct writer *writer, struct error *err)
{
	(void)context;
	(void)err;
	census_describe(writer);
	return 0;
}

int programs_describe(struct reader **out, struct error *err)
{
	return record_in_memory(out, "the list of programs", take_census, NULL, err);
}

int programs_stream(int fd, struct error *err)
{
	return stream_records(fd, take_census, NULL, err);
}

void look_free(struct look *look)
{
	verdict_free(&look->verdict);
	report_free(&look->report);
	reader_close(look->reader);
	close_readers(&look->news);
	*look = (struct look){ 0 };
}
