/*
 * A program that plays the PMU's part for the probe inside it. Usage: scripted_pmu plain|no-rdpmc
 *
 * System calls made from outside libc are turned into SIGSYS, where perf_event_open gets a file
 * with a scripted page. rdpmc faults, as it does with no PMU, and SIGSEGV's handler supplies the
 * count. The counts are narrow enough to wrap, move from one register to another in the middle of
 * a reading, and are now and then taken away for a while, as under multiplexing.
 *
 * A usual call counts 100 of the first event and 200 of the second; a slow one 50 times as many.
 */
#include <errno.h>
#include <link.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "spin.h"

#define EXIT_CANNOT_RUN 77
#define PAGE_BYTES 4096
#define EVENTS 2
#define WIDTH 16
#define RDPMC 0x330f
#define CALLS 2000
#define EVERY 100
#define SLOW_NS 2000000

struct event {
	struct perf_event_mmap_page *page;
	uint64_t count;
};

static struct event events[EVENTS];
static int opened;
static long readings;
static bool permits_rdpmc;

static uint64_t register_value(const struct event *event)
{
	return (event->count - event->page->offset) % (1 << WIDTH);
}

/* As the kernel does when it schedules an event: a register that starts below zero. */
static void place(struct event *event, unsigned index)
{
	event->page->index = index;
	event->page->offset = (int64_t)event->count + 1000;
	event->page->lock += 2;
}

static long open_event(const struct perf_event_attr *attr)
{
	int fd = memfd_create("event", 0);

	if (ftruncate(fd, PAGE_BYTES) < 0 || attr->disabled)
		return fd;
	printf("opened %u %llu\n", attr->type, attr->config);

	struct event *event = &events[opened++];

	event->page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	event->page->cap_user_rdpmc = permits_rdpmc;
	event->page->pmc_width = WIDTH;
	place(event, opened);
	return fd;
}

static void on_system_call(int signal __attribute__((unused)), siginfo_t *info, void *context)
{
	greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;

	if (info->si_syscall == SYS_perf_event_open) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		r[REG_RAX] = open_event((const void *)r[REG_RDI]);
		return;
	}
	r[REG_RAX] = syscall(info->si_syscall, r[REG_RDI], r[REG_RSI], r[REG_RDX], r[REG_R10],
			     r[REG_R8], r[REG_R9]);
	if (r[REG_RAX] == -1)
		r[REG_RAX] = -errno;
}

static void move_events(void)
{
	for (unsigned i = 0; i < EVENTS; i++)
		place(&events[i], events[i].page->index % EVENTS + 1);
}

static void on_fault(int signal __attribute__((unused)), siginfo_t *info __attribute__((unused)),
		     void *context)
{
	greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (*(const uint16_t *)r[REG_RIP] != RDPMC || !permits_rdpmc)
		abort();
	if (++readings % 7 == 0)
		move_events();
	for (unsigned i = 0; i < EVENTS; i++)
		if (events[i].page->index == (uint32_t)r[REG_RCX] + 1)
			r[REG_RAX] = (greg_t)register_value(&events[i]);
	r[REG_RDX] = 0;
	r[REG_RIP] += 2;
}

static int exempt_libc(struct dl_phdr_info *object, size_t size __attribute__((unused)),
		       void *unused __attribute__((unused)))
{
	for (int i = 0; strstr(object->dlpi_name, "/libc.so") && i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			return prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON,
				     object->dlpi_addr + segment->p_vaddr, segment->p_memsz,
				     0) == 0;
	}
	return 0;
}

static void catch (int signal, void (*handler)(int, siginfo_t *, void *))
{
	sigaction(signal, &(struct sigaction){ .sa_sigaction = handler, .sa_flags = SA_SIGINFO },
		  NULL);
}

/* One slow call in four, and some usual ones, lose the PMU for a while and so count less. */
TIMED void counted(long index)
{
	bool is_slow = index % EVERY == 0;
	bool loses_turn = index % (4 * EVERY) == 0 || index % EVERY == 1;

	for (int i = 0; i < opened; i++) {
		events[i].page->time_enabled += 2;
		events[i].page->time_running += loses_turn ? 1 : 2;
		events[i].count += loses_turn ? 1 : (i + 1) * (is_slow ? 5000 : 100);
	}
	spin(is_slow ? SLOW_NS : 0);
}

/* Prints the index of the first call after the events were opened. */
int main(int argc, char **argv)
{
	long index = 0;

	permits_rdpmc = argc > 1 && strcmp(argv[1], "plain") == 0;
	spin_calibrate();
	catch (SIGSYS, on_system_call);
	catch (SIGSEGV, on_fault);
	if (!dl_iterate_phdr(exempt_libc, NULL))
		return EXIT_CANNOT_RUN;
	for (; !opened && index < CALLS; usleep(5000))
		counted(index++);
	printf("counting from %ld\n", index);
	for (long end = index + CALLS; index < end; index++)
		counted(index);
	return 0;
}
