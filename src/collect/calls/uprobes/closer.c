#include "collect/calls/uprobes/closer.h"

#include <pthread.h>
#include <unistd.h>

#define THREADS_AT_ONCE 8

struct closing {
	pthread_t thread;
	fd_list fds;
	_Atomic size_t left;
};

static void *close_all(void *context)
{
	struct closing *job = context;

	array_each(fd, &job->fds) {
		close(*fd);
		job->left--;
	}
	return NULL;
}

static void free_job(struct closing *job)
{
	array_free(&job->fds);
	free(job);
}

void closer_start(struct closer *closer, fd_list *fds)
{
	for (size_t first = 0; first < fds->count && first < THREADS_AT_ONCE; first++) {
		struct closing *job = alloc_zeroed(1, sizeof(*job));

		for (size_t i = first; i < fds->count; i += THREADS_AT_ONCE)
			*array_push(&job->fds) = fds->items[i];
		job->left = job->fds.count;
		if (pthread_create(&job->thread, NULL, close_all, job) == 0) {
			*array_push(&closer->jobs) = job;
		} else {
			close_all(job);
			free_job(job);
		}
	}
	array_free(fds);
}

static size_t reap(struct closer *closer, bool may_wait)
{
	size_t pending = 0, kept = 0;

	for (size_t i = 0; i < closer->jobs.count; i++) {
		struct closing *job = closer->jobs.items[i];
		size_t left = job->left;

		if (left && !may_wait) {
			pending += left;
			closer->jobs.items[kept++] = job;
			continue;
		}
		pthread_join(job->thread, NULL);
		free_job(job);
	}
	closer->jobs.count = kept;
	return pending;
}

size_t closer_pending(struct closer *closer)
{
	return reap(closer, false);
}

void closer_finish(struct closer *closer)
{
	reap(closer, true);
	array_free(&closer->jobs);
}
