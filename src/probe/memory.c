#include "probe/memory.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "probe/permission.h"

static bool is_32_bit(pid_t pid)
{
	char ident[EI_NIDENT];

	return file_read(ident, sizeof(ident), "/proc/%d/exe", pid) > EI_CLASS &&
	       memcmp(ident, ELFMAG, SELFMAG) == 0 && ident[EI_CLASS] == ELFCLASS32;
}

/* /proc shows a process's memory through its first thread, even if others outlive that. */
static int refuse_gone(struct memory *memory, struct error *err)
{
	char status[4096] = "";

	memory_close(memory);
	file_read(status, sizeof(status), "/proc/%d/status", memory->pid);
	if (file_number_after(status, "\nThreads:") <= 1)
		return memory_gone(memory, err);
	error_set(err, ESRCH, "the first thread of process %d has ended, and probes need it",
		  memory->pid);
	error_remedy(err, "if the program goes on, have main() wait in place of pthread_exit()");
	return -ESRCH;
}

int memory_open(struct memory *memory, pid_t pid, struct error *err)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	*memory = (struct memory){ .pid = pid, .fd = open(path, O_RDWR | O_CLOEXEC) };
	if (memory->fd < 0) {
		if (errno == ENOENT || errno == ESRCH)
			return refuse_gone(memory, err);
		if (errno == EACCES || errno == EPERM)
			return permission_explain(pid, pid, err);
		return error_errno(err, "cannot open %s", path);
	}
	if (memory_is_gone(memory))
		return refuse_gone(memory, err);
	if (is_32_bit(pid)) {
		memory_close(memory);
		error_set(err, ENOTSUP, "process %d is a 32-bit program, and probes are 64-bit",
			  pid);
		error_remedy(err, "run a 64-bit build of the program");
		return -ENOTSUP;
	}
	return 0;
}

void memory_close(struct memory *memory)
{
	if (memory->fd >= 0)
		close(memory->fd);
	memory->fd = -1;
}

/* The kernel transfers nothing, and reports no error, once the address space is gone. */
static int transfer_result(ssize_t done, size_t bytes)
{
	if (done == (ssize_t)bytes)
		return 0;
	return done == 0 ? -ESRCH : -EFAULT;
}

int memory_read(const struct memory *memory, uint64_t address, void *buffer, size_t bytes)
{
	return transfer_result(pread(memory->fd, buffer, bytes, (off_t)address), bytes);
}

bool memory_holds(const struct memory *memory, uint64_t address, const void *expected, size_t bytes)
{
	char found[4096];

	for (size_t done = 0; done < bytes; done += sizeof(found)) {
		size_t part = MIN(bytes - done, sizeof(found));

		if (memory_read(memory, address + done, found, part) < 0 ||
		    memcmp(found, (const char *)expected + done, part) != 0)
			return false;
	}
	return true;
}

int memory_write_code(const struct memory *memory, uint64_t address, const void *code, size_t bytes,
		      struct error *err)
{
	int result = transfer_result(pwrite(memory->fd, code, bytes, (off_t)address), bytes);

	if (result == -ESRCH)
		return memory_gone(memory, err);
	if (result < 0) {
		error_set(err, EFAULT, "cannot write to the code of process %d", memory->pid);
		error_remedy(err, "check that the kernel runs with proc_mem.force_override=always");
	}
	return result;
}

int memory_write_word(const struct memory *memory, uint64_t address, uint64_t value)
{
	if (address % sizeof(value) != 0)
		return -EINVAL;
	return transfer_result(pwrite(memory->fd, &value, sizeof(value), (off_t)address),
			       sizeof(value));
}

void memory_replace_word(const struct memory *memory, uint64_t address, uint64_t expected,
			 uint64_t value)
{
	if (memory_holds(memory, address, &expected, sizeof(expected)))
		memory_write_word(memory, address, value);
}

bool memory_is_gone(const struct memory *memory)
{
	char byte;

	return memory_read(memory, 0, &byte, sizeof(byte)) == -ESRCH;
}

int memory_gone(const struct memory *memory, struct error *err)
{
	return error_set(err, ESRCH, "process %d has exited or started another program",
			 memory->pid);
}
