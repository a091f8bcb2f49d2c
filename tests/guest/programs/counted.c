/* counted MILLIONS: runs that many instructions, a third each in main, a thread and a child. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define INSTRUCTIONS_PER_ROUND 2
#define PARTS 3

static unsigned long rounds;

static void *spin(void *unused)
{
	unsigned long left = rounds;

#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(left) : : "cc");
#else
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
#endif
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 2)
		return 2;
	rounds = strtoul(argv[1], NULL, 10) * 1000000 / INSTRUCTIONS_PER_ROUND / PARTS;
	spin(NULL);
	if (pthread_create(&thread, NULL, spin, NULL) || pthread_join(thread, NULL))
		return 1;
	if (fork() == 0)
		spin(NULL);
	wait(NULL);
	return 0;
}
