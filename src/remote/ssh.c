#include "remote/ssh.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"

#define OWN_FAILURE 255
#define NOT_FOUND 254 /* ours, for a child that could not become ssh */
#define PATIENCE_MS 2000
#define MOST_LINES_AT_ONCE 1000 /* or endless errors would keep us from the records and signals */

/*
 * The signals that end a run may reach our whole process group, and the connection must outlast
 * them. Of the rest, this is one at which a password prompt turns the terminal's echo back on.
 */
#define END_SIGNAL SIGALRM

static _Noreturn void become_ssh(const char *host, const int fds[3])
{
	sigset_t none;

	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	signal(END_SIGNAL, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_PDEATHSIG, END_SIGNAL);
	for (int fd = 0; fd < 3; fd++)
		dup2(fds[fd], fd);
	/*
	 * The command is one plain word, which any login shell reads alike. A shared connection is
	 * used but not offered, since ending this ssh would end the user's other sessions.
	 */
	execlp("ssh", "ssh", "-T", "-x", "-oRemoteCommand=none", "-oClearAllForwardings=yes",
	       "-oPermitLocalCommand=no", "-oControlMaster=no", "--", host, "/bin/sh", NULL);
	_exit(NOT_FOUND);
}

int ssh_open(struct ssh *ssh, const char *host, struct error *err)
{
	int ours[3], theirs[3], ends[2], opened = 0;

	while (opened < 3 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
		ours[opened] = ends[0];
		theirs[opened++] = ends[1];
	}
	/* Were it inherited as ignored, the kernel would discard the exit status. */
	signal(SIGCHLD, SIG_DFL);

	pid_t pid = opened == 3 ? fork() : -1;
	if (pid == 0)
		become_ssh(host, theirs);

	int rc = pid < 0 ? error_errno(err, "cannot start ssh") : 0;
	for (int i = 0; i < opened; i++) {
		close(theirs[i]);
		if (pid < 0)
			close(ours[i]);
	}
	if (pid > 0)
		*ssh = (struct ssh){ host, pid, ours[0], ours[1], .errors_fd = ours[2] };
	return rc;
}

void ssh_send(struct ssh *ssh, const void *bytes, size_t size)
{
	TEMP_FAILURE_RETRY(send(ssh->to_fd, bytes, size, MSG_NOSIGNAL));
}

/* A byte at a time, since what follows a line is not ours. Returns 1 for a line, -1 at the end. */
static int read_line(int fd, struct ssh_line *line)
{
	ssize_t got;
	char byte;

	while ((got = recv(fd, &byte, 1, MSG_DONTWAIT)) == 1 && byte != '\n') {
		line->text[line->length++] = byte;
		if (line->length == sizeof(line->text) - 1)
			break;
	}
	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return 0;
	if (got <= 0 && !line->length)
		return -1;
	line->text[line->length] = '\0';
	line->length = 0;
	return 1;
}

static char *marked_part(struct ssh_line *line)
{
	char *mark = strstr(line->text, SSH_MARK);

	return mark ? mark + strlen(SSH_MARK) : NULL;
}

static void pass_line(struct ssh *ssh, char *text)
{
	text[strcspn(text, "\r")] = '\0';
	ssh->was_refused |= strstr(text, "Permission denied (") ||
			    strstr(text, "Too many authentication failures");
	ssh->has_strange_key |= strstr(text, "Host key verification failed") != NULL;

	char *printable = text_printable(text);
	fprintf(stderr, "%s\n", printable);
	free(printable);
}

static char *read_errors(struct ssh *ssh, bool is_listening)
{
	int rc = 0;

	for (int lines = 0; lines < MOST_LINES_AT_ONCE && ssh->errors_fd >= 0 &&
			    (rc = read_line(ssh->errors_fd, &ssh->errors)) > 0;
	     lines++) {
		if (is_listening && marked_part(&ssh->errors))
			return marked_part(&ssh->errors);
		pass_line(ssh, ssh->errors.text);
	}
	if (rc < 0) {
		close(ssh->errors_fd);
		ssh->errors_fd = -1;
	}
	return NULL;
}

void ssh_pass_errors(struct ssh *ssh)
{
	read_errors(ssh, false);
}

char *ssh_hear(struct ssh *ssh)
{
	for (;;) {
		struct pollfd fds[] = { { ssh->from_fd, POLLIN, 0 },
					{ ssh->errors_fd, POLLIN, 0 } };
		char *said = read_errors(ssh, true);
		int rc = said ? 0 : read_line(ssh->from_fd, &ssh->output);

		if (rc > 0)
			said = marked_part(&ssh->output);
		if (said || rc < 0)
			return said;
		fds[1].fd = ssh->errors_fd;
		poll(fds, LENGTH(fds), -1);
	}
}

static int reap(struct ssh *ssh)
{
	int status = 0;

	TEMP_FAILURE_RETRY(waitpid(ssh->pid, &status, 0));
	ssh_pass_errors(ssh);
	if (ssh->errors_fd >= 0)
		close(ssh->errors_fd);
	close(ssh->to_fd);
	close(ssh->from_fd);
	ssh->pid = 0;
	return WIFEXITED(status) ? WEXITSTATUS(status) : OWN_FAILURE;
}

int ssh_explain_end(struct ssh *ssh, struct error *err)
{
	char *host = text_shell_words((char *const[]){ (char *)ssh->host, NULL });
	int status = reap(ssh), rc;

	if (status == NOT_FOUND) {
		rc = error_set(err, ENOENT, "cannot run ssh");
		error_remedy(err, "install OpenSSH's client, and put it on PATH");
	} else if (status != OWN_FAILURE) {
		rc = error_set(err, ENOEXEC, "cannot start on %s: it ended with status %d",
			       ssh->host, status);
		error_remedy(err, "the account must be allowed to run commands, as in: ssh %s sh",
			     host);
	} else if (ssh->was_refused) {
		rc = error_set(err, EACCES, "%s refused the login", ssh->host);
		error_remedy(err, "to let your key in, run: ssh-copy-id %s", host);
	} else {
		rc = error_set(err, EHOSTUNREACH, "cannot connect to %s", ssh->host);
		error_remedy(err, "%s: ssh %s",
			     ssh->has_strange_key ? "check its host key, with" : "first try", host);
	}
	free(host);
	return rc;
}

void ssh_close(struct ssh *ssh, bool with_patience)
{
	if (!ssh->pid)
		return;
	shutdown(ssh->to_fd, SHUT_WR);
	if (with_patience)
		poll(&(struct pollfd){ ssh->from_fd, POLLRDHUP, 0 }, 1, PATIENCE_MS);
	kill(ssh->pid, END_SIGNAL);
	kill(ssh->pid, SIGCONT);
	reap(ssh);
}
