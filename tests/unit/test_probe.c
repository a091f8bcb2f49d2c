#include "unit.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/guardian.h"
#include "probe/memory.h"
#include "probe/pause.h"
#include "probe/permission.h"
#include "probe/seccomp.h"

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF(test, value, then, otherwise) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, then, otherwise)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)

#define ALLOWS(code, ...) allows(code, LENGTH(code), (struct call){ "call", __VA_ARGS__ })

static bool allows(struct sock_filter *code, size_t length, struct call call)
{
	struct sock_fprog filter = { .len = length, .filter = code };

	return seccomp_allows(&(seccomp_filters){ .items = &filter, .count = 1 }, &call);
}

TEST(filter_is_judged_by_number_and_arguments)
{
	struct sock_filter code[] = {
		LOAD(arch),
		IF(BPF_JEQ, AUDIT_ARCH_X86_64, 0, 6),
		LOAD(nr),
		IF(BPF_JEQ, 9, 0, 2),
		LOAD(args[2]),
		IF(BPF_JSET, PROT_EXEC, 2, 0),
		IF(BPF_JGE, 100, 2, 0),
		RETURN(ALLOW),
		RETURN(KILL_PROCESS),
		RETURN(ERRNO),
	};

	assert_true(ALLOWS(code, 3, { CALL_UNKNOWN }));
	assert_true(ALLOWS(code, 9, { CALL_UNKNOWN, 0, PROT_READ }));
	assert_false(ALLOWS(code, 9, { 0, 0, PROT_READ | PROT_EXEC }));
	assert_false(ALLOWS(code, 9, { 0, 0, CALL_UNKNOWN }));
	assert_false(ALLOWS(code, 100, { 0 }));
}

TEST(unknown_value_is_fine_if_every_path_allows)
{
	struct sock_filter code[] = {
		LOAD(instruction_pointer),
		IF(BPF_JGT, 4096, 0, 1),
		RETURN(LOG),
		RETURN(ALLOW),
	};

	assert_true(ALLOWS(code, 3, { 0 }));
	code[2] = (struct sock_filter)RETURN(TRAP);
	assert_false(ALLOWS(code, 3, { 0 }));
}

TEST(paths_that_meet_keep_only_what_they_agree_on)
{
	struct sock_filter code[] = {
		LOAD(args[0]),
		IF(BPF_JEQ, 1, 0, 2),
		BPF_STMT(BPF_LD | BPF_IMM, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_JMP | BPF_JA, 1),
		BPF_STMT(BPF_LD | BPF_IMM, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_A, 0),
	};

	assert_true(ALLOWS(code, 3, { 1 }));
	assert_false(ALLOWS(code, 3, { 2 }));
	assert_false(ALLOWS(code, 3, { CALL_UNKNOWN }));
}

TEST(filter_may_compute_with_scratch_words_and_high_halves)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1]) + 4),
		BPF_STMT(BPF_ST, 5),
		BPF_STMT(BPF_LDX | BPF_MEM, 5),
		LOAD(nr),
		BPF_STMT(BPF_ALU | BPF_DIV | BPF_X, 0),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 0xf),
		IF(BPF_JEQ, 4, 0, 1),
		RETURN(ALLOW),
		RETURN(KILL_THREAD),
	};

	assert_true(ALLOWS(code, 60, { 0, UINT64_C(3) << 32 }));
	assert_false(ALLOWS(code, 60, { 0, UINT64_C(2) << 32 }));
	assert_false(ALLOWS(code, 60, { 0, 3 }));
}

TEST(filter_that_runs_off_its_end_allows_nothing)
{
	struct sock_filter jumps[] = { BPF_STMT(BPF_JMP | BPF_JA, UINT32_MAX), RETURN(ALLOW) };
	struct sock_filter falls[] = { LOAD(nr) };

	assert_false(ALLOWS(jumps, 3, { 0 }));
	assert_false(ALLOWS(falls, 3, { 0 }));
}

static void assert_cause(struct credentials ours, struct credentials theirs, long yama_scope,
			 const char *cause)
{
	struct error err;

	assert_int_equal(permission_judge(&ours, &theirs, yama_scope, 7, &err), -EPERM);
	assert_non_null(strstr(err.message, cause));
	assert_true(err.remedy[0]);
}

TEST(denial_is_put_down_to_its_cause)
{
	const struct credentials user = { .uids = { 5, 5, 5 }, .dumpable = true };
	const struct credentials root = { .effective_caps = 1 << CAP_SYS_PTRACE };
	struct credentials capable = user;
	struct credentials traced = user;

	capable.permitted_caps = 1 << CAP_NET_ADMIN;
	traced.tracer = 42;
	assert_cause(user, user, 1, "ptrace_scope is 1");
	assert_cause(user, user, 2, "ptrace_scope is 2");
	assert_cause(root, user, 3, "ptrace_scope is 3");
	assert_cause(user, root, 1, "another user");
	assert_cause(user, capable, 1, "capabilities");
	assert_cause(root, traced, 1, "process 42 is tracing");
	assert_cause(root, user, 2, "security module");
}

TEST(memory_is_bound_to_the_address_space)
{
	static uint64_t word = 1;
	uint64_t address = (uintptr_t)&word;
	struct memory memory;
	struct error err;
	int go[2];
	char byte;

	assert_int_equal(pipe(go), 0);
	pid_t child = fork();
	if (child == 0) {
		close(go[1]);
		if (read(go[0], &byte, 1) == 0 && *(volatile uint64_t *)&word == 2)
			execlp("sh", "sh", "-c", "kill -STOP $$", NULL);
		_exit(1);
	}
	assert_int_equal(memory_open(&memory, child, &err), 0);
	assert_int_equal(memory_write_word(&memory, address + 4, 2), -EINVAL);
	assert_int_equal(memory_write_word(&memory, 0, 2), -EFAULT);
	assert_int_equal(memory_write_word(&memory, address, 2), 0);
	close(go[1]);

	int status;
	assert_int_equal(waitpid(child, &status, WUNTRACED), child);
	assert_true(WIFSTOPPED(status));
	int result = memory_write_word(&memory, address, 3);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	assert_int_equal(result, -ESRCH);
	memory_close(&memory);
	close(go[0]);
}

static void *sleep_on(void *unused)
{
	pause();
	return unused;
}

/* An ending thread clears the word, and then takes milliseconds to close each of its watches. */
static void end_first_thread_slowly(_Atomic int *word)
{
	pthread_t thread;

	pthread_create(&thread, NULL, sleep_on, NULL);
	unshare(CLONE_FILES);
	for (int i = 0; i < 4; i++)
		inotify_add_watch(inotify_init(), "/", IN_DELETE_SELF);
	syscall(SYS_set_tid_address, word);
	while (!*word)
		usleep(100);
	syscall(SYS_exit, 0);
}

static int do_nothing(struct pause *pause __attribute__((unused)),
		      struct error *err __attribute__((unused)))
{
	return 0;
}

TEST(pause_does_not_wait_for_a_first_thread_that_was_ending)
{
	_Atomic int *word = mmap(NULL, sizeof(*word), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct memory memory;
	struct error err;
	pid_t child = fork();

	if (child == 0)
		end_first_thread_slowly(word);

	int result = memory_open(&memory, child, &err);

	for (*word = 1; *word;)
		usleep(100);
	if (result == 0)
		result = pause_run(&(struct pause){ &memory, .run = do_nothing }, &err);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	memory_close(&memory);
	assert_int_equal(result, 0);
}

static void note_clean_up(void *flag)
{
	*(bool *)flag = true;
}

TEST(dismissed_guardian_does_nothing_and_leaves_no_zombie)
{
	bool *cleaned_up = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct guardian guardian;
	struct error err;

	assert_int_equal(guardian_start(&guardian, note_clean_up, cleaned_up, NULL, 0, &err), 0);
	guardian_dismiss(&guardian);
	assert_int_equal(wait(NULL), -1);
	assert_false(*cleaned_up);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(filter_is_judged_by_number_and_arguments),
		cmocka_unit_test(unknown_value_is_fine_if_every_path_allows),
		cmocka_unit_test(paths_that_meet_keep_only_what_they_agree_on),
		cmocka_unit_test(filter_may_compute_with_scratch_words_and_high_halves),
		cmocka_unit_test(filter_that_runs_off_its_end_allows_nothing),
		cmocka_unit_test(denial_is_put_down_to_its_cause),
		cmocka_unit_test(memory_is_bound_to_the_address_space),
		cmocka_unit_test(pause_does_not_wait_for_a_first_thread_that_was_ending),
		cmocka_unit_test(dismissed_guardian_does_nothing_and_leaves_no_zombie),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
