/*
 * traffic SCENARIO CPU [SECONDS [PACKETS [UID]]]: so many packets a round into a real XDP program
 * on veth1, with a planted answer. It prints "ready" once they flow, and runs until its time is up
 * or, with 0 seconds, until its input is closed. With UID it becomes that user once it is set up.
 */
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "rig.h"

#define ROUND_NS 2000000
#define CIRCLING_ROUNDS 6
#define WARM_UP_ROUNDS 20

static unsigned round_packets = 32; /* so 16,000 a second */

static void attach_native(void)
{
	rig_attach(RECEIVER, false);
}

static void attach_generic(void)
{
	rig_attach(RECEIVER, true);
}

static void attach_threaded(void)
{
	attach_native();
	rig_thread_napi();
}

/* Both ends bounce the frames back, so they keep the CPU in full polls for good. */
static void start_circling(void)
{
	attach_native();
	rig_attach(SENDER, false);
	rig_send(FATE_BOUNCE, CIRCLING_ROUNDS * round_packets);
}

static void attach_with_tiny_cpu_queue(void)
{
	attach_native();
	rig_set_target("cpus", 1);
}

static void attach_with_socket(void)
{
	attach_native();
	consumer_open();
}

/* Since Linux 6.5 a send also runs pending softirqs, which puts the polls in this thread. */
static void stir(void)
{
	rig_send(FATE_DROP, 1);
}

static void drop_slowly(void)
{
	rig_send(FATE_DROP_SLOWLY, round_packets);
}

static void drop(void)
{
	rig_send(FATE_DROP, round_packets);
}

static void filter(void)
{
	rig_send(FATE_DROP, round_packets * 3 / 4);
	rig_send(FATE_PASS, round_packets / 4);
}

static void fail(void)
{
	rig_send(FATE_ABORT, round_packets / 8);
	rig_send(FATE_TO_NOWHERE, round_packets / 4);
	rig_send(FATE_TO_DEVICE, round_packets / 8);
	rig_send(FATE_TO_CPU, round_packets / 2);
}

static void abort_some(void)
{
	rig_send(FATE_DROP, round_packets - 4);
	rig_send(FATE_ABORT, 4);
}

static void never_consume(void)
{
	rig_send(FATE_TO_SOCKET, round_packets);
}

static void consume(void)
{
	never_consume();
	consumer_take(true);
}

static void leak_buffers(void)
{
	never_consume();
	consumer_take(false);
}

static void leak_and_abort(void)
{
	leak_buffers();
	abort_some();
}

static const struct scenario {
	const char *name;
	void (*start)(void);
	void (*round)(void);
	int queues;
	bool paced;
} scenarios[] = {
	{ "saturated", start_circling, stir, 1, false },
	{ "flood", attach_native, drop, 1, false },
	{ "paced", attach_native, drop_slowly, 2, true },
	{ "filter", attach_native, filter, 1, true },
	{ "generic", attach_generic, drop, 1, true },
	{ "threaded", attach_threaded, drop, 1, true },
	{ "failing", attach_with_tiny_cpu_queue, fail, 1, true },
	{ "aborting", attach_native, abort_some, 1, true },
	{ "socket", attach_with_socket, consume, 1, true },
	{ "socket-starved", attach_with_socket, leak_buffers, 1, true },
	{ "socket-starved-aborting", attach_with_socket, leak_and_abort, 1, true },
	{ "socket-late", attach_with_socket, never_consume, 1, true },
};

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Waits until then, and says whether to go on. */
static bool wait_until(long long due_ns, bool watches_input)
{
	long long left_ns = due_ns - now_ns();
	struct timespec left = { .tv_nsec = left_ns > 0 ? left_ns : 0 };
	struct pollfd input = { .events = POLLIN };

	return ppoll(&input, watches_input, &left, NULL) == 0;
}

/* A change of user closes a process even to that user, until it says otherwise. */
static void become(uid_t user)
{
	must(setgid(user), "changing group");
	must(setuid(user), "changing user");
	must(prctl(PR_SET_DUMPABLE, 1), "opening up");
}

static void run(const struct scenario *scenario, double seconds, uid_t user)
{
	rig_make(scenario->queues);
	scenario->start();
	if (user)
		become(user);
	for (int round = 0; round < WARM_UP_ROUNDS; round++)
		scenario->round();
	puts("ready");
	fflush(stdout);

	long long due_ns = now_ns(), end_ns = due_ns + (long long)(seconds * 1e9);

	while (wait_until(due_ns, !seconds) && (!seconds || now_ns() < end_ns)) {
		scenario->round();
		due_ns += scenario->paced ? ROUND_NS : 0;
	}
}

int main(int argc, char **argv)
{
	cpu_set_t cpus;

	if (argc > 4)
		round_packets = strtoul(argv[4], NULL, 10);
	for (size_t i = 0; argc >= 3 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (strcmp(argv[1], scenarios[i].name) != 0)
			continue;
		CPU_ZERO(&cpus);
		CPU_SET(strtol(argv[2], NULL, 10), &cpus);
		must(sched_setaffinity(0, sizeof(cpus), &cpus), "choosing the CPU");
		run(&scenarios[i], argc > 3 ? strtod(argv[3], NULL) : 0,
		    argc > 5 ? strtoul(argv[5], NULL, 10) : 0);
		return 0;
	}
	fputs("usage: traffic SCENARIO CPU [SECONDS [PACKETS [UID]]]\n", stderr);
	return 2;
}
