/*
 * Whystalls that meet on one target agree through locks, which the kernel drops when their holder
 * dies. Each holds a shared lock on one byte of the area's file for as long as it takes part, and
 * so does its guardian; whoever leaves and finds no other such lock disarms. An exclusive lock on
 * another byte makes arming and leaving take turns. Before the file exists, a turn (lock.h)
 * keeps two from installing at once.
 *
 * No descriptor stays in the target, and only root may open a file by its mapping. Other users get
 * it from a whystall that has it open or, if there is none, map a copy in its place.
 */
#include "probe/area.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "probe/area_file.h"
#include "probe/guardian.h"
#include "probe/lock.h"
#include "symbols/maps.h"

#define TURN_TIMEOUT_NS NS_PER_S

enum {
	TURN_BYTE,
	MEMBER_BYTE
};

struct member {
	struct area area; /* first, so that one converts to the other */
	struct area_file file;
	struct guardian guardian;
	void (*disarm)(void *context);
	void *context;
	bool joined;
};

static struct member *member_of(struct area *area)
{
	return (struct member *)area;
}

bool area_is_shared(struct area *area)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = MEMBER_BYTE, .l_len = 1 };

	return fcntl(member_of(area)->file.fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

int area_lock(struct area *area)
{
	return lock_byte(member_of(area)->file.fd, TURN_BYTE, F_WRLCK, TURN_TIMEOUT_NS);
}

void area_unlock(struct area *area)
{
	lock_byte(member_of(area)->file.fd, TURN_BYTE, F_UNLCK, 0);
}

static int read_lease(const struct member *member, struct area_lease *lease)
{
	return memory_read(member->file.memory, member->area.stub_address + AREA_LEASE_OFFSET,
			   lease, sizeof(*lease));
}

static int write_lease(const struct member *member, size_t field_offset, uint64_t value)
{
	return memory_write_word(member->file.memory,
				 member->area.stub_address + AREA_LEASE_OFFSET + field_offset,
				 value);
}

/* False once the target has gone, or another whystall has mapped a copy over our file. */
static bool read_own_lease(const struct member *member, struct area_lease *lease)
{
	return read_lease(member, lease) == 0 && lease->inode == member->file.inode;
}

static bool is_running(const struct area_lease *lease)
{
	/* An end further off than any whystall would set is not believed. */
	return lease->end_tsc - clock_read_tsc() < 2 * AREA_LEASE_CYCLES;
}

int area_renew(struct area *area)
{
	struct member *member = member_of(area);
	uint64_t holder = (uint64_t)getpid() << 32 | (uint32_t)member->file.fd;
	struct area_lease lease;

	if (!member->joined || !read_own_lease(member, &lease) ||
	    write_lease(member, offsetof(struct area_lease, holder), holder) < 0 ||
	    write_lease(member, offsetof(struct area_lease, end_tsc),
			clock_read_tsc() + AREA_LEASE_CYCLES) < 0)
		return -ESRCH;
	return !is_running(&lease);
}

static int refuse_busy(const struct member *member, struct error *err)
{
	error_set(err, EBUSY,
		  "another whystall is probing process %d, and its probe cannot be shared",
		  member->file.memory->pid);
	error_remedy(err, "wait for it to end, or run as root");
	return -EBUSY;
}

static bool reopen_from_holder(struct member *member, const struct area_lease *lease,
			       uint64_t inode)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRIu64 "/fd/%" PRIu32, lease->holder >> 32,
		 (uint32_t)lease->holder);
	return area_file_reopen(&member->file, path, inode);
}

/* Leaves the file closed if it has to be replaced, which is safe once no stub writes to it. */
static int reopen(struct member *member, const struct mapping *stub, struct error *err)
{
	const struct memory *memory = member->file.memory;
	struct area_lease lease;
	char path[96];

	if (read_lease(member, &lease) < 0)
		return memory_gone(memory, err);
	/*
	 * Half installed, or inherited by a fork and so the parent's. Or the target has named the
	 * file of another process, which we would then fill with addresses of the target's
	 * choosing.
	 */
	if (lease.inode != stub->inode)
		return 0;
	snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, memory->pid,
		 stub->start, stub->end);
	if (area_file_reopen(&member->file, path, stub->inode))
		return 0;
	for (uint64_t first_end_tsc = lease.end_tsc;
	     !reopen_from_holder(member, &lease, stub->inode) && is_running(&lease);) {
		if (lease.end_tsc != first_end_tsc)
			return refuse_busy(member, err);
		lock_linger();
		if (read_lease(member, &lease) < 0)
			return memory_gone(memory, err);
	}
	return 0;
}

static int find(struct member *member, struct error *err)
{
	struct maps maps = { 0 };
	int result = maps_read(&maps, member->file.memory->pid, err);

	array_each(mapping, &maps.list) {
		if (mapping->offset != 0 || strcmp(mapping->path, member->file.link) != 0)
			continue;
		member->area.stub_address = mapping->start;
		result = area_file_check_version(&member->file, mapping->start, err);
		if (result == 0)
			result = reopen(member, mapping, err);
		break;
	}
	maps_free(&maps);
	return result;
}

static int install(struct member *member, struct error *err)
{
	int result = area_file_install(&member->file, &member->area, err);

	if (result == 0)
		write_lease(member, offsetof(struct area_lease, inode), member->file.inode);
	return result;
}

static int join(struct member *member, struct error *err)
{
	struct area_file *file = &member->file;
	struct area *area = &member->area;

	void *data = mmap(NULL, file->bytes - AREA_DATA_OFFSET, PROT_READ | PROT_WRITE, MAP_SHARED,
			  file->fd, AREA_DATA_OFFSET);
	if (data == MAP_FAILED)
		return error_errno(err, "cannot map the probe's counters");
	area->data = data;
	area->data_address = area->stub_address + AREA_DATA_OFFSET;
	if (area_lock(area) < 0)
		return refuse_busy(member, err);
	member->joined = lock_byte(file->fd, MEMBER_BYTE, F_RDLCK, 0) == 0;
	int renewed = area_renew(area);
	area_unlock(area);
	if (!member->joined)
		return refuse_busy(member, err);
	return renewed < 0 ? memory_gone(file->memory, err) : 0;
}

static int enter(struct member *member, struct error *err)
{
	const struct memory *memory = member->file.memory;

	if (turn_take(memory, TURN_TO_INSTALL, err) < 0)
		return -EBUSY;
	int result = find(member, err);
	if (result == 0 && member->file.fd < 0)
		result = install(member, err);
	if (result == 0)
		result = join(member, err);
	turn_end(memory, TURN_TO_INSTALL);
	/* A target that goes away can fail any step, in any way. */
	return result < 0 && memory_is_gone(memory) ? memory_gone(memory, err) : result;
}

int area_open(struct area **out, const struct memory *memory, const struct area_spec *spec,
	      struct error *err)
{
	struct member *member = alloc_zeroed(1, sizeof(*member));
	int result = area_file_init(&member->file, memory, spec, err);

	if (result == 0)
		result = enter(member, err);
	member->file.spec = NULL; /* the caller need not keep it */
	if (result < 0) {
		area_close(&member->area);
		return result;
	}
	*out = &member->area;
	return 0;
}

static void leave(void *context)
{
	struct member *member = context;
	struct area_lease lease;

	/* Disarming out of turn is better than staying armed. */
	area_lock(&member->area);
	lock_byte(member->file.fd, MEMBER_BYTE, F_UNLCK, 0);
	if (!area_is_shared(&member->area) && read_own_lease(member, &lease)) {
		if (member->disarm)
			member->disarm(member->context);
		/* Last, because it lets another whystall replace the file and arm again. */
		write_lease(member, offsetof(struct area_lease, end_tsc), 0);
	}
	area_unlock(&member->area);
}

int area_guard(struct area *area, void (*disarm)(void *context), void *context, struct error *err)
{
	struct member *member = member_of(area);
	const int kept_fds[] = { member->file.fd, member->file.memory->fd };
	struct guardian previous = member->guardian;

	member->disarm = disarm;
	member->context = context;
	int result =
		guardian_start(&member->guardian, leave, member, kept_fds, LENGTH(kept_fds), err);
	if (result == 0)
		guardian_dismiss(&previous);
	return result;
}

void area_leave(struct area *area)
{
	struct member *member = member_of(area);

	if (member->joined)
		leave(member);
	member->joined = false;
	guardian_dismiss(&member->guardian);
}

void area_close(struct area *area)
{
	struct member *member = member_of(area);

	if (!area)
		return;
	area_leave(area);
	if (area->data)
		munmap(area->data, member->file.bytes - AREA_DATA_OFFSET);
	area_file_close(&member->file);
	free(member);
}
