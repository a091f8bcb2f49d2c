/*
 * Waits for as many milliseconds as its argument says, then spins in meet(). It prints the time of
 * day from just before that call and from just inside it, which every time namespace agrees on.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define SPIN_NS 200000000

static volatile unsigned long sink;

static long long read_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline __attribute__((always_inline)) void churn(void)
{
	for (int i = 0; i < 100000; i++)
		sink += i;
}

static __attribute__((noinline)) long long meet(void)
{
	long long entered_ns = read_ns(CLOCK_REALTIME);
	long long end_ns = read_ns(CLOCK_THREAD_CPUTIME_ID) + SPIN_NS;

	while (read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		churn();
	return entered_ns;
}

int main(int argc, char **argv)
{
	usleep(argc > 1 ? 1000 * strtoul(argv[1], NULL, 10) : 0);

	long long before_ns = read_ns(CLOCK_REALTIME), entered_ns = meet();

	printf("%s %lld %lld\n", getenv("USER") ?: "", before_ns, entered_ns);
	return 0;
}
