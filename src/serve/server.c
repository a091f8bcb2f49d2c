#include "serve/server.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "live/watch.h"
#include "serve/http.h"

/* A recorder's guard may outlive it by a second. A daemon that it launched is not waited for. */
#define ORPHAN_GRACE_NS (3 * NS_PER_S)

struct server {
	struct watch watch;
	int child_fd; /* readable when one has ended */
	struct jobs jobs;
	struct http *http;
	poll_list fds;
};

static bool has_signal(int fd)
{
	struct signalfd_siginfo signal;

	return poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 0) > 0 &&
	       read(fd, &signal, sizeof(signal)) > 0;
}

/* Returns whether any child is left. */
static bool reap(struct server *server)
{
	int status;
	pid_t pid;

	has_signal(server->child_fd);
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		jobs_reaped(&server->jobs, pid, status);
		if (server->http)
			http_reaped(server->http, pid, status);
	}
	return pid == 0;
}

/* Sleeps until there is something to do. Returns whether we were told to end. */
static bool await(struct server *server, int timeout_ms)
{
	poll_list *fds = &server->fds;

	fds->count = 0;
	*array_push(fds) = (struct pollfd){ server->watch.signal_fd, POLLIN, 0 };
	*array_push(fds) = (struct pollfd){ server->child_fd, POLLIN, 0 };
	jobs_watch(&server->jobs, fds);
	if (server->http)
		timeout_ms = http_watch(server->http, fds);
	poll(fds->items, fds->count, timeout_ms);
	jobs_read(&server->jobs);
	return has_signal(server->watch.signal_fd);
}

static int watch_children(struct server *server, struct error *err)
{
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	/* Were it inherited as ignored, the kernel would discard their exit statuses. */
	signal(SIGCHLD, SIG_DFL);
	/* In a container, the first process may never reap what a recorder leaves behind. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	server->child_fd = signalfd(-1, &child, SFD_CLOEXEC);
	return server->child_fd < 0 ? error_errno(err, "cannot watch for signals") : 0;
}

int server_open(struct server **out, const struct listener *listener, const struct folder *folder,
		struct error *err)
{
	struct server *server = alloc_zeroed(1, sizeof(*server));

	server->child_fd = -1;
	server->jobs.folder = folder;

	int rc = watch_open(&server->watch, err);
	if (rc == 0)
		rc = watch_children(server, err);
	if (rc == 0)
		rc = http_open(&server->http, listener, &server->jobs, err);
	if (rc < 0)
		server_close(server);
	else
		*out = server;
	return rc;
}

size_t server_run(struct server *server)
{
	while (!await(server, -1)) {
		reap(server);
		http_advance(server->http);
	}
	return jobs_running(&server->jobs);
}

void server_close(struct server *server)
{
	http_close(server->http);
	server->http = NULL;
	jobs_stop_all(&server->jobs);
	for (reap(server); jobs_running(&server->jobs); reap(server))
		if (await(server, -1))
			jobs_stop_all(&server->jobs);

	uint64_t deadline_ns = clock_now_ns() + ORPHAN_GRACE_NS;

	for (uint64_t now_ns; reap(server) && (now_ns = clock_now_ns()) < deadline_ns;)
		if (await(server, (int)((deadline_ns - now_ns) / NS_PER_MS) + 1))
			break;
	jobs_free(&server->jobs);
	array_free(&server->fds);
	if (server->child_fd >= 0)
		close(server->child_fd);
	watch_close(&server->watch);
	free(server);
}
