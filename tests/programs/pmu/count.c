/* Counts and times, and read(). */
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "scripted.h"

#define EQUAL_PER_S 1e9
#define FORMAT_LOST (1U << 4)
#define MAX_WORDS (3 + 3 * MAX_MEMBERS)

struct words {
	uint64_t items[MAX_WORDS];
	size_t count;
};

double now_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static bool applies(const struct rate *rate, const struct event *event)
{
	return (rate->any_config || rate->config == event->config) &&
	       (rate->any_config1 || rate->config1 == event->attr.config1) &&
	       CPU_ISSET(event->cpu < 0 ? first_cpu(&event->pmu->cpus) : event->cpu, &rate->cpus);
}

double event_rate(const struct event *event, double at_s)
{
	const struct pmu *pmu = event->pmu;

	if (pmu->honesty != HONEST)
		return pmu->honesty == ALL_EQUAL ? EQUAL_PER_S : 0;
	for (size_t i = pmu->rate_count; i--;)
		if (pmu->rates[i].from_s <= at_s && applies(&pmu->rates[i], event))
			return pmu->rates[i].per_s;
	return 0;
}

static double mean_rate(const struct event *event, double from_s, double to_s)
{
	const struct pmu *pmu = event->pmu;
	double sum = 0;

	if (to_s <= from_s)
		return event_rate(event, from_s);
	for (double at_s = from_s; at_s < to_s;) {
		double change_s = to_s;

		for (size_t i = 0; i < pmu->rate_count; i++)
			if (pmu->rates[i].from_s > at_s && pmu->rates[i].from_s < change_s)
				change_s = pmu->rates[i].from_s;
		sum += event_rate(event, at_s) * (change_s - at_s);
		at_s = change_s;
	}
	return sum / (to_s - from_s);
}

/* The kernel's own reading of an event. Its value, then its times if it has them. */
static void read_real(const struct event *event, uint64_t *value, uint64_t *times)
{
	uint64_t format = event->attr.read_format;
	uint64_t words[MAX_WORDS] = { 0 };
	size_t at = 0;

	syscall(SYS_read, event->fd, words, sizeof(words));
	memcpy(times, &words[1], 2 * sizeof(*times));
	if (!event->pmu && format & PERF_FORMAT_GROUP) {
		at = 1 + !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
		     !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
		for (const struct event *e = event->leader; e != event; e = e->next_member)
			at += 1 + !!(format & PERF_FORMAT_ID) + !!(format & FORMAT_LOST);
	}
	*value = words[at];
}

static const struct event *first_counting(const struct event *leader)
{
	while (leader && (!leader->pmu || leader->attr.sample_period))
		leader = leader->next_member;
	return leader;
}

void group_advance(struct event *leader)
{
	const struct event *clock = first_counting(leader);
	double from_s = leader->seen_s;
	double to_s = now_s();
	double enabled_ns = leader->enabled ? (to_s - from_s) * 1e9 : 0;
	double running_ns = enabled_ns;

	leader->seen_s = to_s;
	if (!clock)
		return;
	if (leader->tid != -1 && !script.threads_always_run) {
		uint64_t times[2];

		read_real(clock, &(uint64_t){ 0 }, times);
		enabled_ns = (int64_t)(times[0] - leader->seen_enabled_ns);
		running_ns = (int64_t)(times[1] - leader->seen_running_ns);
		leader->seen_enabled_ns = times[0];
		leader->seen_running_ns = times[1];
	}
	if (!leader->enabled)
		return;
	if (!leader->first_enabled_s)
		leader->first_enabled_s = from_s;
	running_ns *= leader->share;
	leader->enabled_ns += enabled_ns;
	leader->running_ns += running_ns;
	from_s -= leader->first_enabled_s;
	to_s -= leader->first_enabled_s;
	for (struct event *member = leader; member; member = member->next_member)
		if (member->pmu && member->enabled)
			member->count += mean_rate(member, from_s, to_s) * running_ns / 1e9;
}

static void put(struct words *words, uint64_t word)
{
	words->items[words->count++] = word;
}

static void put_value(struct words *words, const struct event *event)
{
	uint64_t value = (uint64_t)event->count;

	if (!event->pmu)
		read_real(event, &value, (uint64_t[2]){ 0 });
	put(words, value);
}

static void put_times(struct words *words, const struct event *leader, uint64_t format)
{
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		put(words, (uint64_t)leader->enabled_ns);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		put(words, (uint64_t)leader->running_ns);
}

static void put_tail(struct words *words, const struct event *event, uint64_t format)
{
	uint64_t id = 0;

	if (format & PERF_FORMAT_ID) {
		syscall(SYS_ioctl, event->fd, PERF_EVENT_IOC_ID, &id);
		put(words, id);
	}
	if (format & FORMAT_LOST)
		put(words, 0);
}

static void put_group(struct words *words, const struct event *leader, uint64_t format)
{
	put(words, 0);
	put_times(words, leader, format);
	for (const struct event *member = leader; member; member = member->next_member) {
		words->items[0]++;
		put_value(words, member);
		put_tail(words, member, format);
	}
}

ssize_t event_read(struct event *event, void *buffer, size_t size)
{
	uint64_t format = event->attr.read_format;
	struct event *leader = event->leader;
	struct words words = { 0 };

	if (!first_counting(leader) || (event->attr.sample_period && !(format & PERF_FORMAT_GROUP)))
		return syscall(SYS_read, event->fd, buffer, size);
	if (leader->attr.pinned && leader->enabled && leader->share == 0)
		return 0;
	group_advance(leader);
	if (format & PERF_FORMAT_GROUP) {
		put_group(&words, leader, format);
	} else {
		put_value(&words, event);
		put_times(&words, leader, format);
		put_tail(&words, event, format);
	}
	if (size < words.count * sizeof(uint64_t)) {
		errno = ENOSPC;
		return -1;
	}
	memcpy(buffer, words.items, words.count * sizeof(uint64_t));
	return (ssize_t)(words.count * sizeof(uint64_t));
}
