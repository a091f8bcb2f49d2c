#include "serve/task.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyze/hosts.h"
#include "base/file.h"
#include "collect/placement.h"
#include "present/json.h"
#include "present/page/page.h"
#include "present/sampled/source_text.h"
#include "serve/child.h"
#include "serve/json.h"
#include "serve/processes.h"

#define HEAP_BYTES (256 << 20)

struct outcome {
	int rc;
	struct error err;
};

static int write_data(FILE *out, const struct page_data *data)
{
	byte_buffer packed = page_data_pack(data, true);

	fwrite(packed.items, 1, packed.count, out);
	return 0;
}

static int analyse_hosts(FILE *out, const struct request *request, struct reader *reader,
			 const struct selection *selection, struct error *err)
{
	struct hosts hosts;
	struct page_data data;
	int rc = hosts_judge(&hosts, reader, selection, err);

	if (rc < 0 || request->route == ROUTE_DATA)
		return rc ?: page_data_read_hosts(&data, &hosts, err) ?: write_data(out, &data);
	hosts_measure_steps(&hosts);
	json_hosts_write(out, &hosts);
	return 0;
}

/* Near enough, since it only decides whether a second thread is worth starting. */
static bool looks_crowded(const struct reader *reader, const struct selection *selection)
{
	struct time_range range = reader_extent(reader);
	double length_s = seconds(range.to_ns - range.from_ns);

	if (selection->to_s > 0)
		range.to_ns = range.from_ns + (uint64_t)(fmin(selection->to_s, length_s) * 1e9);
	range.from_ns += (uint64_t)(fmin(selection->from_s, length_s) * 1e9);
	return reader_is_crowded(reader, range);
}

/* Here and above nothing is freed, since the process is about to end. */
static int analyse(FILE *out, const struct request *request, const struct folder *folder,
		   struct error *err)
{
	struct reader *reader;
	struct selection selection = request->selection;
	struct report_origin origin = { &reader, 1, &selection };
	struct report report;
	struct verdict verdict;
	struct page_data data;
	const char *host = request->selection.host;
	int rc = folder_read(folder, request->subject, 0, &reader, err);

	selection.summing = SUM_IF_CROWDED;
	selection.with_buckets_if_summed = request->route == ROUTE_DATA;
	if (rc < 0)
		return rc;
	source_texts_confine(folder->path);
	/* The page's timeline has every host, whichever its views show. */
	if (reader_host_count(reader) > 1 && (request->route == ROUTE_DATA || !host))
		return analyse_hosts(out, request, reader, &selection, err);
	if ((rc = host_choose(&reader, host, err)) < 0)
		return rc;

	struct early_phases *early =
		looks_crowded(reader, &selection) ? early_phases_begin(reader, &selection) : NULL;
	if ((rc = report_build(&report, reader, &selection, err)) < 0)
		return rc;
	verdict_reach_with_early(&verdict, &report, &origin, early);
	if (request->route == ROUTE_DATA)
		return page_data_read(&data, &report, &verdict, &origin, err)
			       ?: write_data(out, &data);
	json_report_write(out, &report, &verdict);
	return 0;
}

/* Mapped, since others share the file's position. */
static json_t *load(int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);
	void *text = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;

	return text == MAP_FAILED ? NULL : json_loadb(text, size, 0, NULL);
}

static int answer(FILE *out, const struct request *request, const struct folder *folder,
		  int earlier_list_fd, struct error *err)
{
	if (request_is_analysis(request))
		return analyse(out, request, folder, err);
	/* Command lines hold secrets, and the address of one file may have been passed on. */
	if (request->route == ROUTE_PROCESSES && folder->only)
		return error_set(err, EACCES,
				 "this server shows one file; serve a folder to list processes");

	json_t *root = alloc_check(json_object());
	int rc = 0;

	if (request->route == ROUTE_PROCESSES)
		processes_list(root, getppid());
	else
		rc = folder_list(root, folder, load(earlier_list_fd), err);
	json_write(out, root);
	return rc;
}

/* When memory runs out, the kernel should take this process and not the one being studied. */
static void volunteer_for_oom(void)
{
	FILE *score = fopen("/proc/self/oom_score_adj", "we");

	if (score) {
		fputs("1000", score);
		fclose(score);
	}
}

/*
 * An analysis jumps about in large tables, and huge pages save a fifth of its time. The heap is
 * shared by both threads, stretched once and kept, which takes no memory until it is used.
 */
static void ask_for_huge_pages(void)
{
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, 2 * HEAP_BYTES);

	void *heap = aligned_alloc(getpagesize(), HEAP_BYTES);
	if (heap)
		madvise(heap, HEAP_BYTES, MADV_HUGEPAGE);
	free(heap);
}

static _Noreturn void work(struct task *task, const struct request *request,
			   const struct folder *folder, int earlier_list_fd)
{
	const int kept[] = { STDERR_FILENO, folder->fd, earlier_list_fd };
	struct outcome *outcome = task->outcome;

	file_close_others(task->answer_fd, kept, LENGTH(kept));
	volunteer_for_oom();
	if (request_is_analysis(request)) {
		placement_leave_all();
		ask_for_huge_pages();
	}

	FILE *out = alloc_check(fdopen(task->answer_fd, "w"));

	outcome->rc = answer(out, request, folder, earlier_list_fd, &outcome->err);
	_exit(fflush(out) != 0 || ferror(out) ? EXIT_FAILURE : EXIT_SUCCESS);
}

int task_start(struct task *task, const struct request *request, const struct folder *folder,
	       int earlier_list_fd, struct error *err)
{
	void *shared = mmap(NULL, sizeof(struct outcome), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	*task = (struct task){ .outcome = alloc_check(shared == MAP_FAILED ? NULL : shared),
			       .answer_fd = memfd_create("answer", MFD_CLOEXEC) };

	pid_t pid = task->answer_fd < 0 ? -1 : child_fork(SIGKILL);

	if (pid < 0)
		return error_errno(err, "cannot start the analysis");
	if (pid == 0)
		work(task, request, folder, earlier_list_fd);
	task->pid = pid;
	return 0;
}

int task_finish(struct task *task, int status, struct error *err)
{
	task->pid = 0;
	if (status == 0) {
		*err = task->outcome->err;
		return task->outcome->rc;
	}
	error_set(err, ECHILD, "the analysis ended early: %s",
		  WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it ran out of memory");
	error_remedy(err, "try a shorter range");
	return -ECHILD;
}

void task_free(struct task *task)
{
	if (!task->outcome)
		return;
	if (task->pid)
		kill(task->pid, SIGKILL);
	if (task->answer_fd >= 0)
		close(task->answer_fd);
	munmap(task->outcome, sizeof(*task->outcome));
	*task = (struct task){ 0 };
}
