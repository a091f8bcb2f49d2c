/* The self-test's loops do what its answers assume. Single steps stand in for a counter. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/abilities/loops.h"
#include "unit.h"

#define ROUNDS 400

/* The instructions between two stops of a child that runs the loop. */
static long count_steps(void (*loop)(uint64_t), uint64_t rounds)
{
	pid_t child = fork();
	long steps = 0;
	int status;

	if (child == 0) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0)
			_exit(1);
		kill(getpid(), SIGSTOP);
		loop(rounds);
		kill(getpid(), SIGSTOP);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	if (!WIFSTOPPED(status))
		skip();
	do {
		assert_int_equal(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), 0);
		assert_int_equal(waitpid(child, &status, 0), child);
		steps++;
	} while (WSTOPSIG(status) == SIGTRAP);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return steps;
}

static long steps_of_rounds(void (*loop)(uint64_t))
{
	return count_steps(loop, ROUNDS + 1) - count_steps(loop, 1);
}

TEST(the_chain_has_its_stated_length)
{
	assert_int_equal(steps_of_rounds(loop_chain), ROUNDS * CHAIN_INSTRUCTIONS);
}

/* A round is five instructions, and one more when the branch is not taken. */
TEST(the_coin_is_fair)
{
	assert_in_range(steps_of_rounds(loop_coin) - 5 * ROUNDS, ROUNDS * 4 / 10, ROUNDS * 6 / 10);
}

TEST(the_maze_leads_through_every_step)
{
	struct maze maze;

	maze_build(&maze);
	maze_evict(&maze);
	assert_int_equal(maze_chase(&maze), MAZE_STEPS);
	maze_free(&maze);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_chain_has_its_stated_length),
		cmocka_unit_test(the_coin_is_fair),
		cmocka_unit_test(the_maze_leads_through_every_step),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
