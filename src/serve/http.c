#include "serve/http.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#include "base/clock.h"
#include "recording/wire.h"
#include "serve/reply.h"
#include "serve/task.h"

#define MOST_CONNECTIONS 64
#define MOST_HEAD_BYTES 32768
#define IDLE_S 5
#define MOST_TASKS 2 /* for analyses, and as many again for lists */
#define CHECK_MS 1000

enum stage {
	STAGE_HEAD,
	STAGE_BODY,
	STAGE_WAITING, /* for its turn or its task, and hidden from libmicrohttpd meanwhile */
	STAGE_DONE,
};

struct exchange {
	enum stage stage;
	char *target;
	struct request request;
	byte_buffer body;
	struct task task;
	int rc;
	struct error err;
};

struct client {
	struct MHD_Connection *connection;
	int fd;
	bool is_stranger; /* it has yet to show the token, and is not being dropped */
	uint64_t came_ns;
	struct exchange exchange;
	struct client *prev, *next;
};

struct http {
	struct MHD_Daemon *daemon;
	const struct access *access;
	struct jobs *jobs;
	struct client *clients; /* the longest waiting first */
	bool has_made_room;
	int list_fd; /* the last list of recordings, or -1 */
};

static struct client *client_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
		->socket_context;
}

static void exchange_clear(struct exchange *exchange)
{
	task_free(&exchange->task);
	request_free(&exchange->request);
	array_free(&exchange->body);
	free(exchange->target);
	*exchange = (struct exchange){ 0 };
}

/* Whoever lacks the token can neither keep a place by sending slowly, nor take the last one. */
static void drop_strangers(struct http *http)
{
	struct client *client;
	size_t count;

	DL_COUNT(http->clients, client, count);
	DL_FOREACH(http->clients, client) {
		if (!client->is_stranger || (count < MOST_CONNECTIONS &&
					     clock_now_ns() - client->came_ns < IDLE_S * NS_PER_S))
			continue;
		shutdown(client->fd, SHUT_RDWR);
		client->is_stranger = false;
		count--;
	}
}

static void on_connection(void *context, struct MHD_Connection *connection, void **own,
			  enum MHD_ConnectionNotificationCode event)
{
	struct http *http = context;
	struct client *client = *own;

	if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
		DL_DELETE(http->clients, client);
		exchange_clear(&client->exchange);
		free(client);
		http->has_made_room = true;
		return;
	}
	*own = client = alloc_zeroed(1, sizeof(*client));
	client->connection = connection;
	client->fd =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	client->is_stranger = true;
	client->came_ns = clock_now_ns();
	DL_APPEND(http->clients, client);
}

/* Only here is the target seen before libmicrohttpd decodes it. */
static void *on_target(void *context, const char *target, struct MHD_Connection *connection)
{
	struct client *client = client_of(connection);

	(void)context;
	client->exchange.target = alloc_string(target ?: "");
	return client;
}

static void on_end(void *context, struct MHD_Connection *connection, void **own,
		   enum MHD_RequestTerminationCode why)
{
	(void)context;
	(void)own;
	(void)why;
	exchange_clear(&client_of(connection)->exchange);
}

static const char *header(const struct client *client, const char *name)
{
	return MHD_lookup_connection_value(client->connection, MHD_HEADER_KIND, name);
}

/* A refusal comes before any body is read, and ends the connection. */
static enum MHD_Result take_head(struct http *http, struct client *client, const char *method)
{
	struct exchange *exchange = &client->exchange;
	struct request_head head = {
		.method = method,
		.target = exchange->target,
		.host = header(client, MHD_HTTP_HEADER_HOST),
		.origin = header(client, MHD_HTTP_HEADER_ORIGIN),
		.content_length = header(client, MHD_HTTP_HEADER_CONTENT_LENGTH),
	};
	int rc = request_parse(&exchange->request, &head, http->access, &exchange->err);

	if (rc < 0)
		return reply_error(client->connection, rc, &exchange->err);
	client->is_stranger = false;
	exchange->stage = STAGE_BODY;
	return MHD_YES;
}

static enum MHD_Result answer_about_jobs(struct http *http, struct client *client)
{
	struct exchange *exchange = &client->exchange;
	enum route route = exchange->request.route;
	json_t *answer = alloc_check(json_object());
	int rc = 0;

	if (route == ROUTE_START)
		rc = jobs_start(http->jobs, (const char *)exchange->body.items,
				exchange->body.count, answer, &exchange->err);
	else if (route == ROUTE_STOP)
		rc = jobs_stop(http->jobs, exchange->request.subject, answer, &exchange->err);
	else
		jobs_list(http->jobs, answer);
	if (rc == 0)
		return reply_json(client->connection,
				  route == ROUTE_START ? MHD_HTTP_CREATED : MHD_HTTP_OK, answer);
	json_decref(answer);
	return reply_error(client->connection, rc, &exchange->err);
}

static enum MHD_Result dispatch(struct http *http, struct client *client)
{
	switch (client->exchange.request.route) {
	case ROUTE_PAGE:
		return reply_page(client->connection);
	case ROUTE_JOBS:
	case ROUTE_START:
	case ROUTE_STOP:
		return answer_about_jobs(http, client);
	default:
		client->exchange.stage = STAGE_WAITING;
		DL_DELETE(http->clients, client);
		DL_APPEND(http->clients, client);
		MHD_suspend_connection(client->connection);
		return MHD_YES;
	}
}

static enum MHD_Result pass_on_answer(struct http *http, struct client *client)
{
	struct exchange *exchange = &client->exchange;
	enum route route = exchange->request.route;

	if (exchange->rc == -ECONNRESET)
		return MHD_NO;
	if (exchange->rc < 0)
		return reply_error(client->connection, exchange->rc, &exchange->err);
	if (route == ROUTE_RECORDINGS) {
		if (http->list_fd >= 0)
			close(http->list_fd);
		http->list_fd = fcntl(exchange->task.answer_fd, F_DUPFD_CLOEXEC, 0);
	}
	return reply_file(client->connection,
			  route == ROUTE_DATA ? "application/octet-stream" : TYPE_JSON,
			  exchange->task.answer_fd);
}

/* Called for the head, for each piece of the body, at its end, and again after a wait. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
				  const char *method, const char *version, const char *piece,
				  size_t *size, void **own)
{
	struct client *client = *own;
	struct exchange *exchange = &client->exchange;

	(void)connection;
	(void)url;
	(void)version;
	if (exchange->stage == STAGE_HEAD)
		return take_head(context, client, method);
	if (exchange->stage == STAGE_DONE)
		return pass_on_answer(context, client);
	if (!*size)
		return dispatch(context, client);
	/* It came in chunks, with no length. No answer can be given in the middle of those. */
	if (exchange->body.count + *size > REQUEST_MOST_BODY_BYTES)
		return MHD_NO;
	wire_put_bytes(&exchange->body, piece, *size);
	*size = 0;
	return MHD_YES;
}

static void end_wait(struct client *client, int rc)
{
	client->exchange.rc = rc;
	client->exchange.stage = STAGE_DONE;
	MHD_resume_connection(client->connection);
}

static void abandon(struct client *client)
{
	task_free(&client->exchange.task);
	end_wait(client, -ECONNRESET);
}

static struct pollfd departure_of(const struct client *client)
{
	return (struct pollfd){ client->fd, POLLRDHUP, 0 };
}

static void abandon_departed(struct http *http)
{
	struct client *client;

	DL_FOREACH(http->clients, client) {
		struct pollfd departure = departure_of(client);

		if (client->exchange.stage == STAGE_WAITING && poll(&departure, 1, 0) > 0)
			abandon(client);
	}
}

/* Lists have tasks of their own, so that they never wait behind an analysis. */
static void start_tasks(struct http *http)
{
	size_t waiting[2] = { 0 };
	struct client *client;

	DL_FOREACH(http->clients, client) {
		struct exchange *exchange = &client->exchange;

		if (exchange->stage != STAGE_WAITING ||
		    ++waiting[request_is_analysis(&exchange->request)] > MOST_TASKS ||
		    exchange->task.pid)
			continue;

		int rc = task_start(&exchange->task, &exchange->request, http->jobs->folder,
				    http->list_fd, &exchange->err);
		if (rc < 0)
			end_wait(client, rc);
	}
}

void http_reaped(struct http *http, pid_t pid, int status)
{
	struct client *client;

	DL_FOREACH(http->clients, client) {
		struct exchange *exchange = &client->exchange;

		if (exchange->task.pid == pid)
			end_wait(client, task_finish(&exchange->task, status, &exchange->err));
	}
}

void http_advance(struct http *http)
{
	/* Once it has been full, it listens again only from the run after the one that made room.
	 */
	do {
		http->has_made_room = false;
		MHD_run(http->daemon);
	} while (http->has_made_room);
	drop_strangers(http);
	abandon_departed(http);
	start_tasks(http);
}

int http_watch(struct http *http, poll_list *fds)
{
	int events_fd = MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	MHD_UNSIGNED_LONG_LONG timeout_ms = CHECK_MS;
	struct client *client;

	*array_push(fds) = (struct pollfd){ events_fd, POLLIN, 0 };
	DL_FOREACH(http->clients, client)
		if (client->exchange.stage == STAGE_WAITING)
			*array_push(fds) = departure_of(client);
	if (MHD_get_timeout(http->daemon, &timeout_ms) == MHD_NO && !http->clients)
		return -1;
	return (int)MIN(timeout_ms, CHECK_MS);
}

int http_open(struct http **out, const struct listener *listener, struct jobs *jobs,
	      struct error *err)
{
	struct http *http = alloc_zeroed(1, sizeof(*http));

	*http = (struct http){ .access = &listener->access, .jobs = jobs, .list_fd = -1 };
	/* clang-format off */
	http->daemon = MHD_start_daemon(
		MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, http,
		MHD_OPTION_LISTEN_SOCKET, fcntl(listener->fd, F_DUPFD_CLOEXEC, 0),
		MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MOST_HEAD_BYTES,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_S,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, http,
		MHD_OPTION_URI_LOG_CALLBACK, on_target, NULL,
		MHD_OPTION_NOTIFY_COMPLETED, on_end, NULL,
		MHD_OPTION_END);
	/* clang-format on */
	if (!http->daemon) {
		int rc = error_errno(err, "cannot start the server");

		free(http);
		return rc;
	}
	*out = http;
	return 0;
}

void http_close(struct http *http)
{
	struct client *client;

	if (!http)
		return;
	DL_FOREACH(http->clients, client)
		if (client->exchange.stage == STAGE_WAITING)
			abandon(client);
	MHD_stop_daemon(http->daemon);
	if (http->list_fd >= 0)
		close(http->list_fd);
	free(http);
}
