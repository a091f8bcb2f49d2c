#include "collect/memory/team.h"

#include <sched.h>
#include <stdbool.h>

struct team {
	void (*job)(const struct member *);
	pthread_mutex_t gate; /* held until it is known whether all could start */
	bool is_complete;
};

struct worker {
	struct member member;
	struct team *team;
	pthread_t thread;
};

static void *work(void *context)
{
	struct worker *worker = context;

	pthread_mutex_lock(&worker->team->gate);
	pthread_mutex_unlock(&worker->team->gate);
	if (worker->team->is_complete)
		worker->team->job(&worker->member);
	return NULL;
}

static int start(struct worker *worker, int cpu, struct error *err)
{
	pthread_attr_t attr;
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	pthread_attr_init(&attr);
	pthread_attr_setaffinity_np(&attr, sizeof(only), &only);

	int code = pthread_create(&worker->thread, &attr, work, worker);
	pthread_attr_destroy(&attr);
	return code ? error_set(err, code, "cannot start a thread on CPU %d: %s", cpu,
				strerror(code))
		    : 0;
}

int team_run(const int *cpus, size_t count, void (*job)(const struct member *), void *context,
	     struct error *err)
{
	struct team team = { .job = job, .gate = PTHREAD_MUTEX_INITIALIZER };
	struct worker *workers = alloc_zeroed(count, sizeof(*workers));
	pthread_barrier_t barrier;
	size_t started = 0;
	int rc = 0;

	pthread_barrier_init(&barrier, NULL, count);
	pthread_mutex_lock(&team.gate);
	while (started < count && rc == 0) {
		workers[started] = (struct worker){ .member = { started, count, context, &barrier },
						    .team = &team };
		rc = start(&workers[started], cpus[started], err);
		started += rc == 0;
	}
	team.is_complete = rc == 0;
	pthread_mutex_unlock(&team.gate);
	while (started)
		pthread_join(workers[--started].thread, NULL);
	pthread_barrier_destroy(&barrier);
	free(workers);
	return rc;
}
