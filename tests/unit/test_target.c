#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"

#include "collect/target.h"

static pid_t start_sleeper(void)
{
	pid_t pid = fork();

	if (pid == 0)
		_exit((int)sleep(60));
	assert_true(pid > 0);
	return pid;
}

static int ending_signal(pid_t pid)
{
	int status = 0;

	assert_int_equal(waitpid(pid, &status, 0), pid);
	return WTERMSIG(status);
}

TEST(a_process_that_was_brought_along_is_watched_but_never_signalled)
{
	pid_t named = start_sleeper(), guest = start_sleeper();
	struct target target;
	struct error err;

	assert_int_equal(target_init(&target, TARGET_COMMAND, named, NULL, &err), 0);
	assert_int_equal(target.processes.count, 1);
	target_bring(&target, guest, named);
	target_refresh(&target);
	assert_int_equal(target.processes.count, 2);

	target_signal(&target, SIGKILL);
	kill(guest, SIGTERM);
	assert_int_equal(ending_signal(named), SIGKILL);
	assert_int_equal(ending_signal(guest), SIGTERM);
	target_free(&target);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_process_that_was_brought_along_is_watched_but_never_signalled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
