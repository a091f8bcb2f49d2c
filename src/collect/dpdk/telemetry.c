#include "collect/dpdk/telemetry.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/table.h"

#define SOCKET_NAME "/dpdk_telemetry.v2"
#define LONGEST_MESSAGE_BYTES 16384
#define STRANGER_WAIT_NS (50 * NS_PER_MS)

#define LINE_BYTES 256

struct sockets {
	struct table paths; /* of all telemetry sockets in the namespace, by inode */
	const char *held;
};

static bool is_listed(void *context, const char *link __attribute__((unused)),
		      const struct stat *status)
{
	struct sockets *sockets = context;
	uint64_t inode = status->st_ino;

	if (S_ISSOCK(status->st_mode))
		sockets->held = table_find(&sockets->paths, &inode, sizeof(inode));
	return sockets->held;
}

char *telemetry_path(pid_t pid)
{
	char name[32], line[LINE_BYTES], path[LINE_BYTES], number[LINE_BYTES];
	struct sockets sockets = { 0 };

	snprintf(name, sizeof(name), "/proc/%d/net/unix", pid);

	FILE *list = fopen(name, "re");
	if (!list)
		return NULL;
	while (fgets(line, sizeof(line), list)) {
		if (!strstr(line, SOCKET_NAME) ||
		    sscanf(line, "%*s %*s %*s %*s %*s %*s %255s %255[^\n]", number, path) != 2)
			continue;

		uint64_t inode = strtoull(number, NULL, 10);
		memcpy(table_get(&sockets.paths, &inode, sizeof(inode), sizeof(path)), path,
		       strlen(path) + 1);
	}
	fclose(list);

	char *found = table_count(&sockets.paths) && proc_holds(pid, is_listed, &sockets)
			      ? alloc_string(sockets.held)
			      : NULL;
	table_free(&sockets.paths);
	return found;
}

/* Through the handle, because the whole path may be too long for a socket's address. */
static int connect_to(struct telemetry *telemetry, int handle)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct ucred peer;
	socklen_t peer_bytes = sizeof(peer);

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", handle);
	telemetry->fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (telemetry->fd < 0 ||
	    connect(telemetry->fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    getsockopt(telemetry->fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_bytes) < 0)
		return -errno;
	if (peer.pid == telemetry->pid)
		return 0;

	/* DPDK has room for ten clients, and never frees the place of one that it could not greet.
	 */
	json_t *greeting = NULL;

	telemetry_receive(telemetry, &greeting, clock_now_ns() + STRANGER_WAIT_NS);
	json_decref(greeting);
	return -EADDRINUSE;
}

int telemetry_connect(struct telemetry *telemetry, pid_t pid, struct error *err)
{
	char *path = telemetry_path(pid);

	*telemetry = (struct telemetry){ .fd = -1, .pid = pid };
	if (!path) {
		error_set(err, ENOENT,
			  "the program has no telemetry socket, which is where bytes, "
			  "missed packets and mbuf failures come from");
		error_remedy(err, "use DPDK 20.11 or later, and start it without --no-telemetry");
		return -ENOENT;
	}
	proc_threads(pid, &telemetry->earlier_threads);

	int handle = proc_open_path(pid, path);
	int result = handle < 0 ? handle : connect_to(telemetry, handle);

	if (handle >= 0)
		close(handle);
	if (result < 0) {
		telemetry_disconnect(telemetry);
		error_set(err, -result, "cannot use the telemetry socket %s: %s", path,
			  result == -EADDRINUSE ? "another process answers there"
						: strerror(-result));
		error_remedy(err,
			     "run as the program's user or as root, and give each DPDK program "
			     "a --file-prefix of its own");
	}
	free(path);
	return result;
}

void telemetry_disconnect(struct telemetry *telemetry)
{
	if (telemetry->fd >= 0)
		close(telemetry->fd);
	array_free(&telemetry->earlier_threads);
	*telemetry = (struct telemetry){ .fd = -1 };
}

bool telemetry_ask(struct telemetry *telemetry, const char *request)
{
	return send(telemetry->fd, request, strlen(request), MSG_NOSIGNAL) > 0;
}

int telemetry_receive(struct telemetry *telemetry, json_t **message, uint64_t deadline_ns)
{
	struct pollfd ready = { .fd = telemetry->fd, .events = POLLIN };
	uint64_t now_ns = clock_now_ns();
	struct timespec wait = clock_timespec(deadline_ns > now_ns ? deadline_ns - now_ns : 0);
	char text[LONGEST_MESSAGE_BYTES];

	if (ppoll(&ready, 1, &wait, NULL) <= 0)
		return -EAGAIN;

	ssize_t length = recv(telemetry->fd, text, sizeof(text), 0);

	if (length <= 0)
		return -ECONNRESET;
	*message = json_loadb(text, length, 0, NULL);
	return 0;
}

static bool is_earlier(const struct telemetry *telemetry, pid_t tid)
{
	array_each(earlier, &telemetry->earlier_threads)
		if (*earlier == tid)
			return true;
	return false;
}

/* It has the listener's name. If someone else connected at the same moment, ours is not known. */
static void find_server(struct telemetry *telemetry)
{
	pid_list threads = { 0 };
	struct proc_stat stat;
	int candidates = 0;

	proc_threads(telemetry->pid, &threads);
	array_each(tid, &threads)
		if (!is_earlier(telemetry, *tid) && proc_stat(telemetry->pid, *tid, &stat) == 0 &&
		    strstr(stat.name, "telemet"))
			telemetry->server_tid = candidates++ ? 0 : *tid;
	array_free(&threads);
	array_free(&telemetry->earlier_threads);
}

static bool overlap(const cpu_set_t *some, const cpu_set_t *others)
{
	cpu_set_t both;

	CPU_AND(&both, some, others);
	return CPU_COUNT(&both) > 0;
}

bool telemetry_keep_off(struct telemetry *telemetry, const cpu_set_t *polled_cpus)
{
	cpu_set_t cpus;

	if (telemetry->earlier_threads.count)
		find_server(telemetry);
	if (!telemetry->server_tid ||
	    sched_getaffinity(telemetry->server_tid, sizeof(cpus), &cpus) < 0)
		return false;
	if (!overlap(&cpus, polled_cpus))
		return true;
	/* The collector is already on the CPUs that are spare. */
	return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 && !overlap(&cpus, polled_cpus) &&
	       sched_setaffinity(telemetry->server_tid, sizeof(cpus), &cpus) == 0;
}
