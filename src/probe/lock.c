#include "probe/lock.h"

#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"

#define RETRY_NS NS_PER_MS
#define TURN_TIMEOUT_NS (5 * NS_PER_S)

void lock_linger(void)
{
	struct timespec pause = clock_timespec(RETRY_NS);

	nanosleep(&pause, NULL);
}

int lock_byte(int fd, int byte, short type, uint64_t timeout_ns)
{
	struct flock lock = { .l_type = type, .l_start = byte, .l_len = 1 };
	uint64_t deadline_ns = clock_now_ns() + timeout_ns;

	while (fcntl(fd, F_OFD_SETLK, &lock) < 0) {
		if (clock_now_ns() >= deadline_ns)
			return -EBUSY;
		lock_linger();
	}
	return 0;
}

/* /proc/PID/mem is the one file that all who may write to the process have in common. */
int turn_take(const struct memory *memory, enum turn turn, struct error *err)
{
	if (lock_byte(memory->fd, turn, F_WRLCK, TURN_TIMEOUT_NS) == 0)
		return 0;
	error_set(err, EBUSY, "another whystall has been busy with process %d for seconds",
		  memory->pid);
	error_remedy(err, "if that one is stopped, continue it or end it");
	return -EBUSY;
}

void turn_end(const struct memory *memory, enum turn turn)
{
	lock_byte(memory->fd, turn, F_UNLCK, 0);
}
