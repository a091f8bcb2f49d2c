/*
 * Passes through marked regions on request. Each line of input is a letter and a number:
 *
 *   p N   N passes           t N   N passes in each of four new threads
 *   f N   a child that makes N passes, forked inside a region
 *   u N   become user N      s N   have seccomp kill us for system call N
 *   e N   act as user N
 *   l N   load the library that the first argument names, and run its marked_part N times
 *
 * The answer says whether the last pass was timed. It is valid C99 and C++.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <whystall.h>

#define THREADS 4

void marked_part(void);

static int was_timed;

static void check(int condition)
{
	if (!condition)
		abort();
}

static void recurse(int depth)
{
	WHYSTALL_SCOPE(recursion);

	if (depth > 1)
		recurse(depth - 1);
}

static void *pass(void *count)
{
	for (long i = 0; i < *(const long *)count; i++) {
		errno = EDOM;
		WHYSTALL_BEGIN(outer);
#ifdef WHYSTALL_NOTE_TYPE
		__atomic_store_n(&was_timed, whystall_in_outer.entry != NULL, __ATOMIC_RELAXED);
#endif
		WHYSTALL_BEGIN(both);
		recurse(3);
		WHYSTALL_END(both);
		marked_part();
		WHYSTALL_END(outer);
		check(errno == EDOM);
	}
	return NULL;
}

static void pass_in_threads(long count)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		check(pthread_create(&threads[i], NULL, pass, &count) == 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void pass_in_child(long count)
{
	int status;

	WHYSTALL_BEGIN(forking);
	pid_t child = fork();
	WHYSTALL_END(forking);

	if (child == 0) {
		pass(&count);
		_exit(was_timed);
	}
	check(waitpid(child, &status, 0) == child && status == 0);
}

static void forbid(long call)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(code) / sizeof(code[0]), code };

	check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	check(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

static void run_library(const char *path, long count)
{
	void (*part)(void);

	*(void **)&part = dlsym(dlopen(path, RTLD_NOW), "marked_part");
	while (count--)
		part();
}

int main(int argc, char **argv)
{
	char letter;
	long number;

	while (scanf(" %c %ld", &letter, &number) == 2) {
		if (letter == 'p')
			pass(&number);
		else if (letter == 't')
			pass_in_threads(number);
		else if (letter == 'f')
			pass_in_child(number);
		else if (letter == 'u')
			check(setuid(number) == 0);
		else if (letter == 'e')
			check(seteuid(number) == 0);
		else if (letter == 's')
			forbid(number);
		else
			run_library(argv[argc - 1], number);
		puts(was_timed ? "timed" : "untimed");
		fflush(stdout);
	}
	return 0;
}
