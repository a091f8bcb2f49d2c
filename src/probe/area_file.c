/*
 * The target creates the memfd, we fill and seal it through /proc, and the target maps it and
 * closes it. It is filled before it is first mapped, so however early we are killed, the next
 * whystall either finds nothing or recognises the place and maps a new file over it.
 */
#include "probe/area_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"
#include "probe/borrow.h"

#define LAYOUT_VERSION 1
#define SIGNATURE_OFFSET AREA_STUB_MAX_BYTES
#define PAGE_BYTES (AREA_DATA_OFFSET - AREA_LEASE_OFFSET)
#define ULIMIT_BLOCK_BYTES 512 /* in some shells twice that, which only gives more */
#define SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

#ifndef MFD_NOEXEC_SEAL
#define MFD_NOEXEC_SEAL 8U
#endif

struct signature {
	uint32_t layout_version;
	uint32_t data_version;
	uint64_t stub_bytes;
	uint64_t data_bytes;
};

/* The calls that the target makes, in order. */
enum step {
	CREATE,
	RESERVE,
	MAP_LEASE,
	WIPE_LEASE_ON_FORK,
	MAP_DATA,
	MAP_STUB,
	STEPS
};

struct install {
	struct area_file *file;
	const struct errand *errand;
	unsigned memfd_flags;

	/* CALL_UNKNOWN until they are known. */
	uint64_t name_address;
	uint64_t target_fd;
	uint64_t address;
};

int area_file_init(struct area_file *file, const struct memory *memory,
		   const struct area_spec *spec, struct error *err)
{
	size_t data_pages = (spec->data_bytes + PAGE_BYTES - 1) / PAGE_BYTES;

	*file = (struct area_file){
		.memory = memory,
		.spec = spec,
		.bytes = AREA_DATA_OFFSET + data_pages * PAGE_BYTES,
		.fd = -1,
	};
	size_t length = snprintf(file->name, sizeof(file->name), "whystall-%s", spec->kind);
	snprintf(file->link, sizeof(file->link), "/memfd:%s (deleted)", file->name);
	if (length >= sizeof(file->name) || spec->stub_bytes > AREA_STUB_MAX_BYTES || !data_pages)
		return error_set(err, EINVAL, "the %s probe does not fit a shared area",
				 spec->kind);
	return 0;
}

void area_file_close(struct area_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	file->fd = -1;
}

static struct signature signature_of(const struct area_spec *spec)
{
	return (struct signature){ LAYOUT_VERSION, spec->version, spec->stub_bytes,
				   spec->data_bytes };
}

int area_file_check_version(const struct area_file *file, uint64_t address, struct error *err)
{
	const struct memory *memory = file->memory;
	struct signature signature = signature_of(file->spec);

	if (memory_holds(memory, address + SIGNATURE_OFFSET, &signature, sizeof(signature)) &&
	    memory_holds(memory, address, file->spec->stub, file->spec->stub_bytes))
		return 0;
	if (memory_is_gone(memory))
		return memory_gone(memory, err);
	error_set(err, EPROTO, "process %d holds a probe from another version or build of whystall",
		  memory->pid);
	error_remedy(err, "use that whystall, or restart the program");
	return -EPROTO;
}

/*
 * Every setting of vm.memfd_noexec accepts MFD_NOEXEC_SEAL, which forbids only execve and not an
 * executable mapping. Kernels without that setting reject the flag.
 */
static unsigned memfd_flags(void)
{
	unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
	int fd = memfd_create("sample", flags | MFD_NOEXEC_SEAL);

	if (fd < 0)
		return flags;
	close(fd);
	return flags | MFD_NOEXEC_SEAL;
}

/* All memfds are on one device, which is mounted nowhere. */
static bool is_memfd(const struct stat *status)
{
	struct stat sample;
	int fd = memfd_create("sample", memfd_flags());

	if (fd < 0)
		return false;
	bool same = fstat(fd, &sample) == 0 && sample.st_dev == status->st_dev;
	close(fd);
	return same;
}

/*
 * The target decides where the link leads, and could have root write to any file that way. So the
 * file is pinned without being opened, and opened only once it has proved to be such a memfd.
 */
static bool open_link(struct area_file *file, const char *path, struct stat *status)
{
	char link[sizeof(file->link)] = "";
	char pinned_path[32];

	int pinned = open(path, O_PATH | O_CLOEXEC);
	if (pinned < 0)
		return false;
	snprintf(pinned_path, sizeof(pinned_path), "/proc/self/fd/%d", pinned);
	if (fstat(pinned, status) == 0 && is_memfd(status) &&
	    readlink(pinned_path, link, sizeof(link) - 1) > 0 && strcmp(link, file->link) == 0)
		file->fd = open(pinned_path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
	else
		errno = EBADF;
	close(pinned);
	return file->fd >= 0;
}

/* A file that could shrink would let the target kill us with SIGBUS. */
static bool is_sealed_at_size(const struct area_file *file)
{
	int seals = fcntl(file->fd, F_GET_SEALS);

	return seals >= 0 && seals & F_SEAL_SHRINK &&
	       lseek(file->fd, 0, SEEK_END) == (off_t)file->bytes;
}

bool area_file_reopen(struct area_file *file, const char *path, uint64_t inode)
{
	struct stat status;

	if (!open_link(file, path, &status))
		return false;
	if (status.st_ino != inode || !is_sealed_at_size(file)) {
		area_file_close(file);
		return false;
	}
	file->inode = inode;
	return true;
}

static bool put(const struct area_file *file, size_t offset, const void *bytes, size_t count)
{
	return pwrite(file->fd, bytes, count, (off_t)offset) == (ssize_t)count;
}

/* Hooks that are still in place rely on the data, even to pass straight through. */
static bool copy_data(const struct area_file *file, uint64_t address)
{
	static const char zeros[PAGE_BYTES];
	char page[PAGE_BYTES];

	for (size_t offset = AREA_DATA_OFFSET; offset < file->bytes; offset += sizeof(page))
		if (memory_read(file->memory, address + offset, page, sizeof(page)) < 0 ||
		    (memcmp(page, zeros, sizeof(page)) != 0 &&
		     !put(file, offset, page, sizeof(page))))
			return false;
	return true;
}

static int fill(void *context, struct error *err)
{
	const struct install *install = context;
	struct area_file *file = install->file;
	struct signature signature = signature_of(file->spec);
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/fd/%d", file->memory->pid,
		 install->errand->stopped_tid, (int)install->target_fd);
	if (!open_link(file, path, &status) || ftruncate(file->fd, (off_t)file->bytes) < 0 ||
	    fcntl(file->fd, F_ADD_SEALS, SEALS) < 0 || !is_sealed_at_size(file) ||
	    !put(file, 0, file->spec->stub, file->spec->stub_bytes) ||
	    !put(file, SIGNATURE_OFFSET, &signature, sizeof(signature)) ||
	    (install->address != CALL_UNKNOWN && !copy_data(file, install->address)))
		return error_errno(err, "cannot share memory with process %d", file->memory->pid);
	file->inode = status.st_ino;
	return 0;
}

static uint64_t address_at(const struct install *install, size_t offset)
{
	return install->address == CALL_UNKNOWN ? CALL_UNKNOWN : install->address + offset;
}

/* MAP_FIXED replaces a mapping in one step, so a thread inside the stub never finds a hole. */
static struct call call_for(const struct install *install, enum step step)
{
	size_t bytes = install->file->bytes;
	uint64_t lease = address_at(install, AREA_LEASE_OFFSET);
	uint64_t fd = install->target_fd;

	switch (step) {
	case CREATE:
		return CALL(memfd_create, install->name_address, install->memfd_flags);
	case RESERVE:
		return CALL(mmap, 0, bytes, PROT_READ, MAP_SHARED, fd, 0);
	case MAP_LEASE:
		return CALL(mmap, lease, PAGE_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	case WIPE_LEASE_ON_FORK:
		return CALL(madvise, lease, PAGE_BYTES, MADV_WIPEONFORK);
	case MAP_DATA:
		return CALL(mmap, address_at(install, AREA_DATA_OFFSET), bytes - AREA_DATA_OFFSET,
			    PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, AREA_DATA_OFFSET);
	default:
		return CALL(mmap, install->address, AREA_LEASE_OFFSET, PROT_READ | PROT_EXEC,
			    MAP_SHARED | MAP_FIXED, fd, 0);
	}
}

static int run_steps(struct borrowed *thread, void *context, struct error *err)
{
	struct install *install = context;

	install->name_address = borrowed_text(thread);
	struct call call = call_for(install, CREATE);
	int64_t result = borrowed_open(thread, &call, err);
	if (result < 0)
		return (int)result;
	install->target_fd = result;
	result = borrowed_delegate(thread, fill);
	for (enum step step = RESERVE; result >= 0 && step < STEPS; step++) {
		if (step == RESERVE && install->address != CALL_UNKNOWN)
			continue;
		call = call_for(install, step);
		result = borrowed_call(thread, &call, err);
		if (step == RESERVE)
			install->address = result;
	}
	if (result == -EAGAIN)
		error_remedy(err, "the program locks its memory: raise its limit (ulimit -l)");
	return result < 0 ? (int)result : 0;
}

int area_file_install(struct area_file *file, struct area *area, struct error *err)
{
	struct call plan[STEPS];
	struct install install = {
		.file = file,
		.memfd_flags = memfd_flags(),
		.name_address = CALL_UNKNOWN,
		.target_fd = CALL_UNKNOWN,
		.address = area->stub_address ? area->stub_address : CALL_UNKNOWN,
	};
	struct errand errand = {
		.memory = file->memory,
		.plan = plan,
		.plan_count = STEPS,
		.text = file->name,
		.run = run_steps,
		.context = &install,
	};
	struct rlimit limit;

	/* It holds for a memfd too, and going over it would bring a fatal signal. */
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < file->bytes) {
		error_set(err, EFBIG,
			  "the probe's shared memory is over the limit on a file's size");
		error_remedy(err, "raise it: ulimit -f %zu", file->bytes / ULIMIT_BLOCK_BYTES);
		return -EFBIG;
	}
	install.errand = &errand;
	for (enum step step = CREATE; step < STEPS; step++)
		plan[step] = call_for(&install, step);
	int result = borrow_run(&errand, err);
	area->stub_address = install.address;
	area->stopped_tid = errand.stopped_tid;
	area->stopped_ns = errand.stopped_ns;
	return result;
}
