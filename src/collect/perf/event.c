#include "collect/perf/event.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/privilege.h"

#define HIGHEST_UPSTREAM_PARANOIA 2
#define DEFAULT_HIGHEST_RATE 100000

/* PERF_FORMAT_LOST, which came with Linux 6.0. */
#define FORMAT_LOST (1U << 4)

struct perf_event_attr perf_event_describe(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.sample_type =
			PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU,
		.sample_id_all = 1,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_guest = type == PERF_TYPE_HARDWARE,
		.use_clockid = 1,
		.clockid = RECORDING_CLOCK,
	};
}

unsigned perf_highest_rate(void)
{
	long highest = DEFAULT_HIGHEST_RATE;

	file_read_number(&highest, "/proc/sys/kernel/perf_event_max_sample_rate");
	return highest;
}

static int highest_paranoia_allowing(const struct perf_event_attr *attr, pid_t tid)
{
	if (tid == PERF_ANY_THREAD)
		return 0;
	return attr->exclude_kernel ? 2 : 1;
}

/* Debian's and Ubuntu's levels above the kernel's own admit only CAP_SYS_ADMIN. */
static int missing_capability(long paranoia)
{
	return paranoia > HIGHEST_UPSTREAM_PARANOIA ? CAP_SYS_ADMIN : CAP_PERFMON;
}

static void explain_refusal(int code, const struct perf_event_attr *attr, pid_t tid,
			    struct error *err)
{
	int allowed = highest_paranoia_allowing(attr, tid);
	long paranoia = allowed;
	/* The kernel's own refusals are nearly all EACCES. */
	bool is_filtered = code == EPERM && confinement_read().has_seccomp;

	file_read_number(&paranoia, "/proc/sys/kernel/perf_event_paranoid");
	if (paranoia > allowed && !is_filtered) {
		error_set(err, code, "kernel.perf_event_paranoid is %ld", paranoia);
		error_remedy(err, "%s, or: sudo sysctl kernel.perf_event_paranoid=%d",
			     geteuid() ? "run as root" : "grant CAP_PERFMON", allowed);
	} else if (tid > 0 && !is_filtered) {
		error_set(err, code, "process %d is another user's, or has privileges of its own",
			  tid);
		error_remedy(err, "run as root");
	} else {
		error_set(err, code, "a seccomp filter or security module forbids perf_event_open");
		error_remedy(err, "see the audit log, or record from outside the sandbox");
	}
	privilege_advise(err, missing_capability(paranoia));
}

static int explain(int code, const struct perf_event_attr *attr, pid_t tid, struct error *err)
{
	struct rlimit files;

	if (code == EACCES || code == EPERM) {
		explain_refusal(code, attr, tid, err);
	} else if (code == ENOSYS) {
		error_set(err, code, "this kernel has no perf_event_open");
		error_remedy(err, "use a kernel built with CONFIG_PERF_EVENTS");
	} else if (code == EINVAL && attr->freq && attr->sample_freq > perf_highest_rate()) {
		code = ERANGE;
		error_set(err, code, "kernel.perf_event_max_sample_rate is %u",
			  perf_highest_rate());
		error_remedy(
			err,
			"lower the rate, or: sudo sysctl kernel.perf_event_max_sample_rate=%ju",
			(uintmax_t)attr->sample_freq);
	} else if (code == EMFILE && !getrlimit(RLIMIT_NOFILE, &files)) {
		error_set(err, code, "the limit on open files is %ju", (uintmax_t)files.rlim_cur);
		error_remedy(err, "raise it: ulimit -n %ju", 4 * (uintmax_t)files.rlim_cur);
	} else {
		error_set(err, code, "perf_event_open failed: %s", strerror(code));
	}
	return -code;
}

int perf_event_open_in_group(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader_fd,
			     struct error *err)
{
	int fd = (int)syscall(SYS_perf_event_open, attr, tid, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return explain(errno, attr, tid, err);
	if (perf_may_keep_descriptor(fd))
		return fd;
	close(fd);
	return explain(EMFILE, attr, tid, err);
}

int perf_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu, struct error *err)
{
	struct perf_event_attr counting_losses = *attr;

	counting_losses.read_format |= FORMAT_LOST;

	int fd = perf_event_open_in_group(&counting_losses, tid, cpu, -1, err);
	return fd == -EINVAL ? perf_event_open_in_group(attr, tid, cpu, -1, err) : fd;
}

uint64_t perf_event_lost(int fd)
{
	struct {
		uint64_t count;
		uint64_t lost;
	} reading;

	return read(fd, &reading, sizeof(reading)) == sizeof(reading) ? reading.lost : 0;
}
