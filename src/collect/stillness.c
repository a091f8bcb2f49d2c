#include "collect/stillness.h"

#include <sys/param.h>

static uint64_t total_cpu_ns(const pid_list *processes)
{
	uint64_t total_ns = 0;
	struct timespec time;
	clockid_t clock;

	array_each(pid, processes)
		if (clock_getcpuclockid(*pid, &clock) == 0 && clock_gettime(clock, &time) == 0)
			total_ns += time.tv_sec * NS_PER_S + time.tv_nsec;
	return total_ns;
}

bool stillness_holds(struct stillness *stillness, const pid_list *processes, uint64_t known_ns)
{
	uint64_t total_ns = total_cpu_ns(processes), beyond_ns = total_ns - known_ns;

	if (!total_ns || total_ns < known_ns) {
		*stillness = (struct stillness){ 0 };
		return false;
	}
	if (stillness->ticks % STILLNESS_ROUND_TICKS == 0) {
		stillness->is_settled = stillness->ticks >= 2 * STILLNESS_ROUND_TICKS &&
					stillness->least_ns == stillness->earlier_least_ns;
		stillness->earlier_least_ns = stillness->least_ns;
		stillness->least_ns = UINT64_MAX;
	}
	stillness->ticks++;
	stillness->least_ns = MIN(stillness->least_ns, beyond_ns);
	return stillness->is_settled && beyond_ns == stillness->earlier_least_ns;
}
