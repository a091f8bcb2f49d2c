/*
 * Calls work() and makes one call in a thousand slow, by each of the recipes in turn.
 * Prints "INDEX RECIPE" for every plant that is known to have happened inside its call.
 *
 *   plant CALLS RECIPE[,RECIPE...] [thread] [wait] [chatty] [crowd] [beat] [every=N] [callee-us=N]
 *
 * thread: a new thread makes the calls.  wait: for a line of input first.
 * chatty: every call makes a system call, at a rate that even a starved recorder can follow.
 * crowd: a hundred threads come and go first.
 * beat: each plant waits for a multiple of 7 ms.
 * every: one call in so many is slow.  callee-us: how long the slow callee takes.
 */
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#define US 1000L
#define LINES 48
#define PAGE 4096
#define MOST_RECIPES 16
#define CROWD 100
#define BEAT_NS (7000 * US)
/* A helper that takes longer than this was kept from its CPU, and the plant is spoilt. */
#define PROMPT_NS (100 * US)

/* clang-format off */
enum recipe {
	NONE, PAGE_FAULT, SYSCALL, CALLEE, COLD, SOFTIRQ, HYPERVISOR, TIMER, PREEMPTED,
	/* These need a helper on another CPU. */
	IPI, SIGNAL, BLOCKED, SPIN_LOCK,
	RECIPE_COUNT
};

static const char *const names[RECIPE_COUNT] = {
	"none", "page-fault", "syscall", "callee", "cold", "softirq", "hypervisor", "timer",
	"preempted", "ipi", "signal", "blocked", "spin-lock",
};
/* clang-format on */

enum stage {
	IDLE,
	ASKED,
	READY,
	IN_CALL,
	DONE
};

struct line {
	const struct line *next;
	char padding[PAGE + 64 - sizeof(void *)]; /* too far apart to be prefetched */
};

static struct line lines[LINES] __attribute__((aligned(64)));
static enum recipe recipes[MOST_RECIPES];
static long recipe_count, calls, every, callee_us, spins_per_us;
static bool chatty, on_beat;
static int own_cpu, other_cpu, timer_fd, rival_fd, udp_fd;
static pid_t caller;
static char buffer[PAGE], *fresh_page;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static _Atomic enum stage stage;
static _Atomic enum recipe wanted;
static _Atomic long helped_ns; /* when the helper or the rival began its part */

static void require(bool condition, const char *what)
{
	if (condition)
		return;
	perror(what);
	exit(1);
}

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void spin_until(long time_ns)
{
	while (now_ns() < time_ns)
		;
}

/* Calls nothing, so that no callee can take the blame. */
static inline __attribute__((always_inline)) void spin(long count)
{
	for (unsigned long value = 1; count > 0; count--) {
		value *= value;
		__asm__ volatile("" : "+r"(value));
	}
}

static inline __attribute__((always_inline)) void await(enum stage awaited)
{
	while (stage != awaited)
		;
}

static inline __attribute__((always_inline)) bool announce_call(void)
{
	enum stage expected = READY;

	return atomic_compare_exchange_strong(&stage, &expected, IN_CALL);
}

__attribute__((noipa)) void rebuild_table(void)
{
	spin(callee_us * spins_per_us);
}

/* Returns false if its plant came too early. Has no switch, whose table would be a jump's target.
 */
__attribute__((noipa)) bool work(unsigned plant)
{
	const struct line *line = lines;
	bool in_time = true;

	for (int step = 0; step < LINES; step++)
		line = *(const struct line *const volatile *)&line->next;
	if (chatty)
		getppid();
	if (!plant)
		return true;

	if (plant & 1 << PAGE_FAULT)
		*(volatile char *)fresh_page = 1;
	if (plant & 1 << SYSCALL)
		in_time = getrandom(buffer, sizeof(buffer), 0) > 0;
	if (plant & 1 << CALLEE)
		rebuild_table();
	if (plant & 1 << SOFTIRQ)
		in_time = send(udp_fd, buffer, 1, 0) == 1;
	if (plant & 1 << TIMER)
		spin(40 * spins_per_us);
#ifdef __x86_64__
	if (plant & 1 << HYPERVISOR)
		__asm__ volatile("xor %%eax, %%eax; cpuid" : : : "eax", "ebx", "ecx", "edx");
#endif
	if (plant >= 1 << PREEMPTED)
		in_time = announce_call();
	if (plant & 1 << BLOCKED)
		pthread_mutex_lock(&mutex);
	else if (plant >= 1 << PREEMPTED)
		await(DONE);
	return in_time;
}

static void pin(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	require(sched_setaffinity(0, sizeof(cpus), &cpus) == 0, "sched_setaffinity");
}

static char *map_pages(long count)
{
	char *pages = mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	require(pages != MAP_FAILED, "mmap");
	madvise(pages, count * PAGE, MADV_NOHUGEPAGE);
	return pages;
}

static void on_signal(int signal __attribute__((unused)))
{
	spin(5 * spins_per_us);
	stage = DONE;
}

static void *run_rival(void *unused)
{
	uint64_t expiries;

	pin(own_cpu);
	prctl(PR_SET_NAME, "rival");
	while (read(rival_fd, &expiries, sizeof(expiries)) > 0) {
		helped_ns = now_ns();
		spin_until(helped_ns + 200 * US);
		stage = DONE;
	}
	return unused;
}

static void help(enum recipe recipe, char *page)
{
	if (recipe == BLOCKED)
		pthread_mutex_lock(&mutex);
	if (recipe == IPI)
		*(volatile char *)page = 1;
	stage = READY;
	await(IN_CALL);

	if (recipe == IPI)
		madvise(page, PAGE, MADV_DONTNEED);
	helped_ns = now_ns();
	if (recipe == SIGNAL) {
		tgkill(getpid(), caller, SIGUSR1);
		return;
	}
	if (recipe != IPI)
		spin_until(helped_ns + 50 * US);
	if (recipe == BLOCKED)
		pthread_mutex_unlock(&mutex);
	stage = DONE;
}

static void *run_helper(void *unused)
{
	char *page = map_pages(1);

	pin(other_cpu);
	prctl(PR_SET_NAME, "helper");
	for (;;) {
		enum recipe recipe = atomic_exchange(&wanted, NONE);

		if (recipe != NONE)
			help(recipe, page);
	}
	return unused;
}

static void arm(int fd, long time_ns)
{
	struct itimerspec setting = { .it_value = { time_ns / 1000000000, time_ns % 1000000000 } };

	require(timerfd_settime(fd, TFD_TIMER_ABSTIME, &setting, NULL) == 0, "timerfd_settime");
}

static void flush_lines(void)
{
	for (int i = 0; i < LINES; i++) {
#ifdef __x86_64__
		__asm__ volatile("clflush (%0); mfence" : : "r"(&lines[i]) : "memory");
#else
		__asm__ volatile("dc civac, %0; dsb sy" : : "r"(&lines[i]) : "memory");
#endif
	}
}

static void prepare(enum recipe recipe, long due_ns)
{
	if (recipe == PAGE_FAULT) {
		fresh_page += PAGE;
	} else if (recipe == COLD) {
		spin_until(now_ns() + 1000 * US);
		flush_lines();
	} else if (recipe == TIMER) {
		arm(timer_fd, due_ns);
	} else if (recipe == PREEMPTED) {
		stage = READY;
		arm(rival_fd, due_ns);
	} else if (recipe > PREEMPTED) {
		stage = ASKED;
		wanted = recipe;
		await(READY);
	}
}

/* Makes one call, and returns whether the plant happened in it. */
static bool call_with(enum recipe recipe)
{
	long due_ns = now_ns() + 25 * US;
	struct rusage before, after;

	prepare(recipe, due_ns);
	getrusage(RUSAGE_THREAD, &before);

	long start_ns = now_ns();
	bool in_time = work(1U << recipe);

	getrusage(RUSAGE_THREAD, &after);
	if (recipe == SOFTIRQ)
		recv(udp_fd, buffer, 1, MSG_DONTWAIT);
	if (recipe == BLOCKED) {
		pthread_mutex_unlock(&mutex);
		await(DONE);
		return after.ru_nvcsw > before.ru_nvcsw;
	}
	/* Waiting for a late helper makes a gap, and only planted calls would follow such gaps. */
	if (recipe > PREEMPTED && start_ns > due_ns)
		return false;
	if (recipe == PAGE_FAULT)
		return after.ru_minflt > before.ru_minflt;
	if (recipe == TIMER)
		return start_ns + 3 * US < due_ns;
	return in_time && (recipe < PREEMPTED || helped_ns - start_ns < PROMPT_NS);
}

static void *make_calls(void *unused)
{
	bool *happened = calloc(calls / every + 1, sizeof(*happened));

	require(happened, "calloc");
	caller = gettid();
	pin(own_cpu);
	for (long index = 0; index < calls; index++) {
		enum recipe recipe = index % every ? NONE : recipes[index / every % recipe_count];

		if (chatty)
			spin(15 * spins_per_us);
		if (on_beat && recipe != NONE)
			spin_until((now_ns() / BEAT_NS + 1) * BEAT_NS);
		/* A first call has no gap to be cold from. */
		if (recipe == NONE || (recipe == COLD && index == 0))
			work(0);
		else
			happened[index / every] = call_with(recipe);
	}
	for (long plant = 0; plant * every < calls; plant++)
		if (happened[plant])
			printf("%ld %s\n", plant * every, names[recipes[plant % recipe_count]]);
	free(happened);
	return unused;
}

static void choose_cpus(void)
{
	cpu_set_t cpus;

	require(sched_getaffinity(0, sizeof(cpus), &cpus) == 0, "sched_getaffinity");
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &cpus)) {
			other_cpu = own_cpu;
			own_cpu = cpu;
		}
	}
}

static void calibrate(void)
{
	for (int attempt = 0; attempt < 20; attempt++) {
		long start_ns = now_ns();

		spin(20000);

		long rate = 20000 * US / (now_ns() - start_ns) + 1;
		if (rate > spins_per_us)
			spins_per_us = rate;
	}
}

static void open_udp(void)
{
	struct sockaddr_in self = { .sin_family = AF_INET,
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(self);

	udp_fd = socket(AF_INET, SOCK_DGRAM, 0);
	require(bind(udp_fd, &self, size) == 0 && getsockname(udp_fd, &self, &size) == 0 &&
			connect(udp_fd, &self, size) == 0,
		"a socket to ourselves");
}

static pthread_t start_thread(void *(*run)(void *))
{
	pthread_t thread;

	require(pthread_create(&thread, NULL, run, NULL) == 0, "pthread_create");
	return thread;
}

/* Returns a bit for each. */
static unsigned parse_recipes(char *list)
{
	unsigned chosen = 0;

	for (const char *name; (name = strsep(&list, ","));) {
		enum recipe recipe = NONE;

		while (recipe < RECIPE_COUNT && strcmp(names[recipe], name) != 0)
			recipe++;
		require(recipe < RECIPE_COUNT && recipe_count < MOST_RECIPES, name);
		recipes[recipe_count++] = recipe;
		chosen |= 1U << recipe;
	}
	return chosen;
}

static void set_up(unsigned chosen)
{
	for (int i = 0; i < LINES; i++)
		lines[i].next = &lines[(i * 13 + 7) % LINES]; /* one cycle through all */
	memset(buffer, 1, sizeof(buffer));
	fresh_page = map_pages(calls / every + 2);
	timer_fd = timerfd_create(CLOCK_MONOTONIC, 0);
	rival_fd = timerfd_create(CLOCK_MONOTONIC, 0);
	signal(SIGUSR1, on_signal);
	choose_cpus();
	calibrate();
	if (chosen & 1 << SOFTIRQ)
		open_udp();
	if (chosen & 1 << PREEMPTED)
		start_thread(run_rival);
	if (chosen >= 1 << IPI)
		start_thread(run_helper);
}

static void *do_nothing(void *unused)
{
	return unused;
}

static bool has_word(char **words, const char *word)
{
	while (*words && strcmp(*words, word) != 0)
		words++;
	return *words;
}

static long setting(char **words, const char *prefix, long usual)
{
	while (*words && strncmp(*words, prefix, strlen(prefix)) != 0)
		words++;
	return *words ? strtol(*words + strlen(prefix), NULL, 10) : usual;
}

int main(int count, char **words)
{
	require(count >= 3, "usage: plant CALLS RECIPES [WORD...]");
	calls = strtol(words[1], NULL, 10);
	every = setting(words, "every=", 1000);
	callee_us = setting(words, "callee-us=", 15);
	chatty = has_word(words, "chatty");
	on_beat = has_word(words, "beat");
	set_up(parse_recipes(words[2]));
	for (int i = 0; has_word(words, "crowd") && i < CROWD; i++)
		pthread_join(start_thread(do_nothing), NULL);
	if (has_word(words, "wait")) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	if (has_word(words, "thread"))
		pthread_join(start_thread(make_calls), NULL);
	else
		make_calls(NULL);
	return 0;
}
