#include "collect/dpdk/family.h"

/* Under --in-memory there never is an answer, so the question comes ever more seldom. */
#define TRIES_PER_AGE 4

static pid_t find_primary(const struct instance *instance, const struct target *target)
{
	pid_t primary =
		target_is_program(target) ? instance_primary(instance, &target->processes) : 0;
	pid_list members = { 0 };

	if (primary)
		return primary;
	instance_members(instance, &members);
	primary = instance_primary(instance, &members);
	array_free(&members);
	return primary;
}

void family_tick(struct family *family, struct collection *collection, pid_t pid)
{
	uint64_t now_ns = clock_now_ns();

	if (family->secondaries)
		secondaries_tick(family->secondaries);
	if (family->instance.role || now_ns < family->due_ns)
		return;
	family->first_ns = family->first_ns ?: now_ns;
	family->due_ns = now_ns + (now_ns - family->first_ns) / TRIES_PER_AGE;
	if (!instance_read(&family->instance, pid))
		return;
	if (family->instance.role == DPDK_SECONDARY)
		family->primary = find_primary(&family->instance, collection->target);
	else if (target_is_program(collection->target))
		family->secondaries = secondaries_open(collection, pid, &family->instance);
}

void family_free(struct family *family)
{
	secondaries_close(family->secondaries);
}
