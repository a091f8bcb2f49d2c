/*
 * System V shared memory, for what no file offers at once: the program reaches it with one system
 * call and no descriptor, whatever its mounts and whoever we are; nobody can shrink it; and it can
 * be removed at birth, so that it goes with its last user however we die.
 *
 * The program never detaches, since a thread may be in the stub. So that recordings do not pile up
 * in it, a later whystall of the same build takes the segment over under a new session number.
 */
#include "probe/regions/segment.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "probe/calls/probe.h"
#include "probe/regions/access.h"
#include "probe/regions/sandbox.h"
#include "probe/rehearsal.h"

/* A whystall at work renews its lease several times as often. */
#define SIGN_OF_LIFE_NS (500 * NS_PER_MS)
#define PASSES_PER_ROUND 2000

#define TOUCHED_BYTES offsetof(struct regions_shared, board.tallies)
#define DISCARDED_BYTES (sizeof(struct regions_shared) - offsetof(struct regions_shared, marks))

extern const char regions_stub_image[];
extern const uint64_t regions_stub_bytes;

static int refuse_namespace(const struct segment *segment, struct error *err)
{
	int result = error_errno(err, "cannot enter the IPC namespace of process %d",
				 segment->memory->pid);

	error_remedy(err, "run as root, or inside its container");
	return result;
}

/* It is held, since the segment's number means another's in any that the process may move to. */
static int hold_namespace(struct segment *segment, struct error *err)
{
	pid_t pid = segment->memory->pid;
	ino_t theirs = namespace_of(pid, "ipc");
	char path[32];

	if (!theirs || theirs == namespace_of(getpid(), "ipc"))
		return 0;
	snprintf(path, sizeof(path), "/proc/%d/ns/ipc", pid);
	segment->namespace_fd = open(path, O_RDONLY | O_CLOEXEC);
	return segment->namespace_fd < 0 ? refuse_namespace(segment, err) : 0;
}

/* Sets *home to the way back, or to -1 if the process shares our namespace. */
static int enter_namespace(const struct segment *segment, int *home, struct error *err)
{
	*home = -1;
	if (segment->namespace_fd < 0)
		return 0;
	*home = open("/proc/thread-self/ns/ipc", O_RDONLY | O_CLOEXEC);
	return setns(segment->namespace_fd, CLONE_NEWIPC) < 0 ? refuse_namespace(segment, err) : 0;
}

static void leave_namespace(int home)
{
	if (home < 0)
		return;
	setns(home, CLONE_NEWIPC);
	close(home);
}

/* The last of NSpid is the process's id in its own namespace. */
static uint64_t inner_pid(pid_t pid)
{
	char status[4096] = "";

	file_read(status, sizeof(status), "/proc/%d/status", pid);

	const char *ids = file_field(status, "NSpid");
	const char *last = ids ? memrchr(ids, '\t', strcspn(ids, "\n")) : NULL;

	return last ? strtoul(last, NULL, 10) : (uint64_t)pid;
}

static bool attach(struct segment *segment, int id)
{
	char *base = shmat(id, NULL, 0);

	if (base == MAP_FAILED)
		return false;
	segment->id = id;
	segment->base = base;
	segment->shared = (struct regions_shared *)(base + REGIONS_SHARED_OFFSET);
	return true;
}

static void detach(struct segment *segment)
{
	shmdt(segment->base);
	segment->base = NULL;
}

static struct whystall_probe *probe_of(const struct segment *segment)
{
	return (struct whystall_probe *)segment->base;
}

static uint64_t entry_offset(void)
{
	return REGIONS_STUB_OFFSET + ((const Elf64_Ehdr *)regions_stub_image)->e_entry;
}

static int create(struct segment *segment, pid_t pid, struct error *err)
{
	int id = shmget(IPC_PRIVATE, REGIONS_BYTES, SHM_NORESERVE | S_IRUSR | S_IWUSR);
	bool is_made = id >= 0 && attach(segment, id) &&
		       getrandom(&segment->secret, sizeof(segment->secret), 0) > 0;

	if (!is_made) {
		error_errno(err, "cannot make System V shared memory");
		error_remedy(err, "check that kernel.shmmax is at least %zu, and ipcs -u for room",
			     REGIONS_BYTES);
	}
	shmctl(id, IPC_RMID, NULL);
	if (!is_made)
		return -ENOMEM;
	memcpy(segment->base + REGIONS_STUB_OFFSET, regions_stub_image, regions_stub_bytes);
	__builtin___clear_cache(segment->base,
				segment->base + REGIONS_STUB_OFFSET + regions_stub_bytes);
	*probe_of(segment) = (struct whystall_probe){
		.secret = segment->secret,
		.entry_offset = entry_offset(),
	};
	segment->shared->pid = inner_pid(pid);
	return 0;
}

/* The process may name any segment at all, so nothing is written until it proves to be ours. */
static bool reopen(struct segment *segment, const struct whystall_site *site)
{
	struct shmid_ds status;

	if (shmctl((int)site->segment, IPC_STAT, &status) < 0 ||
	    status.shm_segsz != REGIONS_BYTES || !attach(segment, (int)site->segment))
		return false;
	segment->secret = site->secret;
	/* Asked again, now that the number cannot come to mean another. */
	if (shmctl(segment->id, IPC_STAT, &status) == 0 && status.shm_segsz == REGIONS_BYTES &&
	    probe_of(segment)->secret == site->secret &&
	    probe_of(segment)->entry_offset == entry_offset() &&
	    memcmp(segment->base + REGIONS_STUB_OFFSET, regions_stub_image, regions_stub_bytes) ==
		    0 &&
	    segment->shared->pid == inner_pid(segment->memory->pid))
		return true;
	detach(segment);
	return false;
}

static bool reopen_any(struct segment *segment, const struct region_sites *sites)
{
	struct whystall_site found;

	array_each(site, &sites->list) {
		if (memory_read(segment->memory, site->address, &found, sizeof(found)) == 0 &&
		    found.secret && reopen(segment, &found))
			return true;
	}
	return false;
}

static bool is_in_use(const struct segment *segment)
{
	const struct timespec pause = clock_timespec(SIGN_OF_LIFE_NS);
	uint64_t *lease = &segment->shared->lease_end_ticks;
	uint64_t before = __atomic_load_n(lease, __ATOMIC_RELAXED);

	if (before < regions_read_ticks())
		return false;
	nanosleep(&pause, NULL);
	return __atomic_load_n(lease, __ATOMIC_RELAXED) > before;
}

static int find_or_create(struct segment *segment, const struct region_sites *sites,
			  struct error *err)
{
	pid_t pid = segment->memory->pid;

	if (!reopen_any(segment, sites))
		return create(segment, pid, err);
	if (!is_in_use(segment))
		return 0;
	detach(segment);
	error_set(err, EBUSY, "another whystall is timing the regions of process %d", pid);
	error_remedy(err, "wait for it to end");
	return -EBUSY;
}

static void give_to(const struct segment *segment, uid_t user, gid_t group)
{
	struct shmid_ds status = {
		.shm_perm = { .uid = user, .gid = group, .mode = S_IRUSR | S_IWUSR },
	};
	struct error ignored;
	int home;

	if (enter_namespace(segment, &home, &ignored) == 0)
		shmctl(segment->id, IPC_SET, &status);
	leave_namespace(home);
}

static void take_back(struct segment *segment)
{
	if (segment->is_lent)
		give_to(segment, geteuid(), getegid());
	segment->is_lent = false;
}

static void start_session(struct segment *segment)
{
	struct regions_shared *shared = segment->shared;
	struct call_settings abilities = { 0 };

	segment->session = shared->session % UINT32_MAX + 1;
	__atomic_store_n(&shared->session, segment->session, __ATOMIC_SEQ_CST);
	madvise(shared->marks, DISCARDED_BYTES, MADV_REMOVE);
	calls_probe_self_test(&abilities);
	shared->uses_marker = abilities.uses_marker;
	shared->reads_cpu = abilities.reads_cpu;
}

/* Reading another process's memory fills in its page tables. */
void segment_touch(struct segment *segment)
{
	uint64_t address = segment->shared->attached_at;

	if (address == segment->touched_at)
		return;
	segment->touched_at = address;
	take_back(segment);

	void *discarded = alloc_zeroed(1, TOUCHED_BYTES);

	memory_read(segment->memory, address + REGIONS_SHARED_OFFSET, discarded, TOUCHED_BYTES);
	free(discarded);
}

int segment_open(struct segment *segment, const struct memory *memory,
		 const struct region_sites *sites, struct error *err)
{
	*segment = (struct segment){ .memory = memory, .namespace_fd = -1 };

	int home = -1;
	int result = sandbox_check(memory, err) ?: hold_namespace(segment, err);

	if (result == 0)
		result =
			enter_namespace(segment, &home, err) ?: find_or_create(segment, sites, err);
	leave_namespace(home);
	if (result == 0)
		result = segment_follow_user(segment, err);
	if (result < 0)
		return result;
	start_session(segment);
	call_touch(segment->shared, TOUCHED_BYTES);
	segment_touch(segment);
	return 0;
}

int segment_follow_user(struct segment *segment, struct error *err)
{
	pid_t pid = segment->memory->pid;
	struct credentials theirs;

	if (credentials_read(&theirs, pid, pid) < 0)
		return 0;

	enum access access = access_for(pid, &theirs, err);
	if (access == ACCESS_REFUSED) {
		take_back(segment);
		return -EPERM;
	}
	give_to(segment, theirs.uids[1], theirs.gids[1]);
	segment->is_lent = access == ACCESS_UNTIL_ATTACHED;
	return 0;
}

bool segment_is_ours(const struct segment *segment)
{
	return segment->base && segment->shared->session == segment->session;
}

void segment_renew(struct segment *segment, uint64_t lease_ticks)
{
	__atomic_store_n(&segment->shared->lease_end_ticks, regions_read_ticks() + lease_ticks,
			 __ATOMIC_RELEASE);
}

void segment_arm(const struct segment *segment, uint64_t address, unsigned function)
{
	const struct memory *memory = segment->memory;

	memory_write_word(memory, address + offsetof(struct whystall_site, segment), segment->id);
	memory_write_word(memory, address + offsetof(struct whystall_site, secret),
			  segment->secret);
	memory_write_word(memory, address + offsetof(struct whystall_site, wanted),
			  regions_wanted(segment->session, function));
}

enum site_state segment_site_state(const struct segment *segment, uint64_t address)
{
	struct whystall_site site;

	if (memory_read(segment->memory, address, &site, sizeof(site)) < 0 ||
	    site.secret != segment->secret)
		return SITE_GONE;
	return site.wanted / CALL_FUNCTIONS == segment->session ? SITE_ARMED : SITE_LAPSED;
}

void segment_stop(struct segment *segment)
{
	if (segment_is_ours(segment))
		__atomic_store_n(&segment->shared->lease_end_ticks, 0, __ATOMIC_RELEASE);
}

void segment_close(struct segment *segment)
{
	segment_stop(segment);
	if (segment_is_ours(segment))
		madvise(segment->shared->marks, DISCARDED_BYTES, MADV_REMOVE);
	take_back(segment);
	if (segment->base)
		detach(segment);
	if (segment->memory && segment->namespace_fd >= 0)
		close(segment->namespace_fd);
}

static __attribute__((noinline, no_sanitize("address", "undefined"))) int64_t
time_passes(struct whystall_site *site)
{
	uint64_t start_ns = clock_now_ns();

	for (int i = 0; i < PASSES_PER_ROUND; i++) {
		struct whystall_region region;

		WHYSTALL_TEST_(&region, site);
		whystall_finish_(&region);
	}
	return (int64_t)(clock_now_ns() - start_ns);
}

static int64_t time_round(void *site)
{
	return time_passes(site) - time_passes(&(struct whystall_site){ 0 });
}

struct region_cost segment_measure_cost(void)
{
	struct region_cost cost = { 0 };
	struct segment trial = { 0 };
	struct error ignored;

	if (create(&trial, getpid(), &ignored) < 0)
		return cost;
	start_session(&trial);
	trial.shared->lease_end_ticks = UINT64_MAX;
	trial.shared->board.rules[1].margin_ticks = UINT32_MAX;

	struct whystall_site site = { regions_wanted(trial.session, 1), trial.id, trial.secret };
	uint64_t added_ns = rehearsal_median(time_round, &site);

	if (whystall_probe_1) {
		cost.added_ps = added_ns * PS_PER_NS / PASSES_PER_ROUND;
		cost.floor_ticks = call_median_ticks(&trial.shared->board.tallies[0]);
		munmap(whystall_probe_1, REGIONS_BYTES);
		whystall_probe_1 = NULL;
	}
	segment_close(&trial);
	return cost;
}
