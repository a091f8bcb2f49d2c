#include "cli/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "collect/topology.h"
#include "live/parcels.h"
#include "remote/agent.h"
#include "symbols/debug_file.h"

int remote_records_fd;

static void say_copying(const char *host, const char *folder, size_t bytes)
{
	cli_say("copying itself (%s) to %s:%s", units_scaled((double)bytes, "B").text, host,
		folder);
}

static char *ask_password(const char *host)
{
	int terminal = isatty(STDERR_FILENO) ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1;

	if (terminal < 0)
		return NULL;
	close(terminal);

	char *prompt = alloc_printf("whystall: password for sudo on %s: ", host);
	char *password = getpass(prompt);

	free(prompt);
	return password && *password ? password : NULL;
}

static bool copies_key(const char *host)
{
	char *const words[] = { "ssh-copy-id", (char *)host, NULL };
	int status = EXIT_FAILURE;
	pid_t pid;

	if (!cli_agrees("Run that now?"))
		return false;
	errno = posix_spawnp(&pid, words[0], NULL, NULL, words, environ);
	if (errno || waitpid(pid, &status, 0) < 0)
		cli_say("cannot run ssh-copy-id: %s", strerror(errno));
	return status == 0;
}

static int connect_host(struct session_host *host, struct error *err)
{
	static const struct deploy_user user = { say_copying, ask_password };
	const char *name = host->request.host;
	int rc = host_connect(&host->connection, &host->request, &user, err);

	if (rc != -EACCES || !cli_can_ask())
		return rc;
	cli_print_error(err);
	return copies_key(name) ? host_connect(&host->connection, &host->request, &user, err)
				: error_set(err, EACCES, "nothing was done on %s", name);
}

/* Were one closed, a connection or the recording would take its number, and get a host's output. */
static void fill_standard_streams(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
		continue;
	if (fd >= 0)
		close(fd);
}

int remote_connect(struct session *session, struct error *err)
{
	int rc = 0;

	fill_standard_streams();
	array_each(host, &session->hosts)
		rc = rc ?: connect_host(host, err);
	return rc;
}

int remote_describe(struct session *session, struct reader **out, struct error *err)
{
	int rc = remote_connect(session, err) ?: session_start(session, "/dev/null", err);

	rc = rc ?: session_run(session, err);
	return rc ?: reader_adopt(out, dup(session->output.fd), "the host's description", err);
}

char **remote_serve(const char *place, int *argc)
{
	static struct agent_job job;
	struct topology topology;
	struct error err;

	topology_read(&topology);

	int rc = agent_serve(&job, place, topology.cpu_id, &err);

	topology_free(&topology);
	if (rc < 0)
		cli_print_error(&err);
	if (rc <= 0)
		exit(rc < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
	cli_speak_for(job.words.items[0]);
	if (job.files)
		debug_file_expect_in(arena_printf(&job.strings, "%s" PARCELS_SYMBOLS, job.files));
	remote_records_fd = job.records_fd;
	*argc = (int)job.words.count - 1;
	return job.words.items;
}
