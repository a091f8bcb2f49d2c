#include "live/session.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "live/parcels.h"

#define POLL_MS 250
#define KEEPER_STEP_NS (500 * NS_PER_MS)

static int open_recording(struct session *session, const char *path, struct error *err)
{
	int rc = output_create(&session->output, path, err);

	array_each(host, &session->hosts) {
		struct relay *relay = &host->connection.relay;

		relay->namer.shelf = session->shelf;
		rc = rc
			     ?: writer_open_for_host(&relay->writer,
						     fcntl(session->output.fd, F_DUPFD_CLOEXEC, 0),
						     host - session->hosts.items, err);
	}
	return rc;
}

static int pass_window(struct session *session, struct relay *relay, struct time_range window,
		       struct error *err)
{
	struct reader *reader = NULL;
	int rc = relay_close(relay, err)
			 ?: reader_adopt(&reader, dup(session->output.fd), "the last seconds", err);

	if (rc < 0)
		return rc;
	session->take_window(session->context, reader, window);
	output_free(&session->output);
	return open_recording(session, "/dev/null", err);
}

static int take_records(struct session *session, struct session_host *host, struct error *err)
{
	struct relay *relay = &host->connection.relay;
	struct time_range range;
	int mark, rc = 0;

	while (rc == 0 && (mark = relay_advance(relay, &range, err)) > 0) {
		host->has_started |= mark == MARK_STARTED;
		if (mark == MARK_WINDOW && session->take_window)
			rc = pass_window(session, relay, range, err);
		if (mark == MARK_FLUSHED)
			rc = writer_flush(relay->writer, err);
	}
	/* The end of the run follows the last mark. */
	if (rc == 0 && mark == 0 && host_is_over(&host->connection))
		rc = writer_flush(relay->writer, err);
	return rc ?: mark;
}

/* When the host's run started, on our clock. */
static uint64_t start_here_ns(const struct host *host)
{
	return host->relay.start_ns - offset_estimate(&host->offset).ahead_ns;
}

/* The timeline starts with the first host's run. Each says when that was, by its own clock. */
static int line_up(struct session *session, struct error *err)
{
	uint64_t origin_ns = UINT64_MAX;
	int rc = 0;

	array_each(host, &session->hosts)
		if (host->connection.relay.start_ns)
			origin_ns = MIN(origin_ns, start_here_ns(&host->connection));
	array_each(host, &session->hosts) {
		const struct host *connection = &host->connection;
		struct record record = {
			.type = RECORD_HOST,
			.time_ns = connection->relay.start_ns,
			.host_place = { host->request.host, start_here_ns(connection) - origin_ns,
					offset_estimate(&connection->offset).error_ns },
		};

		if (!record.time_ns)
			continue;
		writer_put(connection->relay.writer, &record);
		rc = rc ?: writer_flush(connection->relay.writer, err);
	}
	return rc;
}

static void start_keeping(struct session *session)
{
	session->keeper = keeper_open(&session->output, &session->keep);
	array_each(host, &session->hosts)
		keeper_attach(session->keeper, host->connection.relay.writer);
}

/* Clocks drift far apart in a week, so what is kept goes by their latest offsets. */
static void set_clocks(struct session *session)
{
	for (size_t i = 0; i < session->hosts.count; i++) {
		struct offset_bounds latest = session->hosts.items[i].connection.offset.latest;

		keeper_set_clock(session->keeper, i, latest.least_ns / 2 + latest.most_ns / 2);
	}
}

static void step_keeper(struct session *session)
{
	uint64_t now_ns = clock_now_ns();

	if (!session->keeper || now_ns < session->step_due_ns)
		return;
	keeper_step(session->keeper, now_ns);
	session->step_due_ns =
		MAX(session->step_due_ns + KEEPER_STEP_NS, now_ns + KEEPER_STEP_NS / 2);
}

static void stop_all(struct session *session, bool by_keyboard)
{
	session->is_stopping = true;
	array_each(host, &session->hosts)
		host_stop(&host->connection, by_keyboard);
}

/* The commands then fail to write, and do as they would here: disarm, and let programs run on. */
static void refuse_records(struct session *session)
{
	array_each(host, &session->hosts)
		link_refuse(&host->connection.link, CHANNEL_RECORDS);
}

static void serve_once(struct session *session)
{
	size_t count = session->hosts.count;
	struct pollfd *fds = alloc_zeroed(count * HOST_FDS + 1, sizeof(*fds));
	struct pollfd *signals = &fds[count * HOST_FDS];
	bool had_failed = session->rc < 0;

	*signals = (struct pollfd){ session->watch.signal_fd, POLLIN, 0 };
	for (size_t i = 0; i < count; i++)
		host_watch(&session->hosts.items[i].connection, &fds[i * HOST_FDS]);
	session->is_idle = poll(fds, count * HOST_FDS + 1, POLL_MS) == 0;
	for (size_t i = 0; i < count; i++)
		host_serve(&session->hosts.items[i].connection, &fds[i * HOST_FDS]);
	if (session->keeper)
		set_clocks(session);
	array_each(host, &session->hosts)
		session->rc = session->rc ?: take_records(session, host, &session->err);
	if (count > 1)
		session->rc = session->rc ?: line_up(session, &session->err);
	if (session->rc < 0 && !had_failed)
		refuse_records(session);
	if (signals->revents && watch_until(&session->watch, 0) == WATCH_SIGNAL) {
		session->was_signalled = true;
		session->is_idle = false;
		stop_all(session, session->watch.from_keyboard);
	}
	free(fds);
}

static struct session_host *find(struct session *session,
				 bool (*matches)(const struct session_host *))
{
	array_each(host, &session->hosts)
		if (matches(host))
			return host;
	return NULL;
}

static bool is_unready(const struct session_host *host)
{
	return host->connection.state == HOST_CONNECTED;
}

static bool is_lost(const struct session_host *host)
{
	return host->connection.state == HOST_LOST;
}

static bool is_starting(const struct session_host *host)
{
	return !host->has_started && !host_is_over(&host->connection);
}

static bool never_started(const struct session_host *host)
{
	return !host->has_started && host_is_over(&host->connection);
}

static bool is_unfinished(const struct session_host *host)
{
	return !host_is_over(&host->connection);
}

static bool has_output(const struct session_host *host)
{
	return !link_is_drained(&host->connection.link);
}

/* After a signal, output that nobody reads is not worth waiting for. */
static bool is_busy(struct session *session)
{
	return find(session, is_unfinished) ||
	       (find(session, has_output) && !(session->was_signalled && session->is_idle));
}

static bool launches(const struct session_host *host)
{
	return host->launches;
}

static bool runs_program(const struct session_host *host)
{
	return host->launches && host->connection.state == HOST_RUNNING;
}

static bool has_failed(const struct session_host *host)
{
	return host->connection.status;
}

static int explain_loss(const struct session_host *host, struct error *err)
{
	error_set(err, ECONNRESET, "lost the connection to %s", host->request.host);
	if (host->has_started)
		error_remedy(err, "whystall there disarms and ends by itself, within %d s",
			     (int)(LINK_SILENCE_NS / NS_PER_S));
	return -ECONNRESET;
}

static int prepare(struct session *session, const char *path, struct error *err)
{
	int rc = watch_open(&session->watch, err);
	sigset_t reading;

	/* In the background, reading the terminal then fails rather than stop us. */
	sigemptyset(&reading);
	sigaddset(&reading, SIGTTIN);
	sigprocmask(SIG_BLOCK, &reading, NULL);

	session->is_open = true;
	session->output.fd = -1;
	array_each(host, &session->hosts)
		rc = rc ?: parcels_send(session, host, err);
	rc = rc ?: open_recording(session, path, err);
	if (rc == 0 && session->keep.duration_ns)
		start_keeping(session);
	while (rc == 0 && find(session, is_unready))
		serve_once(session);
	if (rc == 0 && session->is_stopping)
		return error_set(err, EINTR, "interrupted before anything was recorded");
	return rc ?: find(session, is_lost) ? explain_loss(find(session, is_lost), err) : 0;
}

static int launch_all(struct session *session, struct error *err)
{
	const struct session_host *failed = NULL;

	array_each(host, &session->hosts)
		host_run(&host->connection, &host->words, host->reads_input);
	while (find(session, is_starting) && !(failed = find(session, never_started)))
		serve_once(session);
	failed = failed ?: find(session, never_started);
	if (!failed)
		return 0;
	stop_all(session, false);
	while (is_busy(session))
		serve_once(session);
	if (session->rc < 0) {
		*err = session->err;
		return session->rc;
	}
	return is_lost(failed) ? explain_loss(failed, err) : failed->connection.status ?: EXIT_FAILURE;
}

int session_start(struct session *session, const char *path, struct error *err)
{
	int rc = prepare(session, path, err) ?: launch_all(session, err);

	if (rc != 0)
		output_undo(&session->output);
	return rc;
}

int session_run(struct session *session, struct error *err)
{
	while (is_busy(session)) {
		if (!session->is_stopping && find(session, launches) &&
		    !find(session, runs_program))
			stop_all(session, false);
		serve_once(session);
		step_keeper(session);
	}
	array_each(host, &session->hosts)
		session->rc = session->rc ?: relay_close(&host->connection.relay, &session->err);
	if (session->keeper)
		session->rc = session->rc ?: keeper_finish(session->keeper, &session->err);
	if (session->rc < 0) {
		*err = session->err;
		return session->rc;
	}
	if (find(session, is_lost))
		return explain_loss(find(session, is_lost), err);
	return find(session, has_failed) ? find(session, has_failed)->connection.status : 0;
}

bool session_ended_by_itself(struct session *session)
{
	return !session->is_stopping && !find(session, is_lost) && !find(session, has_failed);
}

void session_free(struct session *session)
{
	array_each(host, &session->hosts) {
		host_close(&host->connection);
		array_free(&host->words);
	}
	array_free(&session->hosts);
	keeper_close(session->keeper);
	debug_shelf_free(session->shelf);
	arena_free(&session->strings);
	if (!session->is_open)
		return;
	watch_close(&session->watch);
	output_free(&session->output);
}
