/*
 * Standing in for the driver's burst function, from DPDK 21.11 on.
 *
 * A callback can be linked before a port starts and survives a restart, but it is dear to reach,
 * runs after the Rx driver, and never learns what the Tx driver accepted. A swapped function has
 * none of these faults, but every port start overwrites it. So whystall links callbacks, and the
 * first one to run swaps the function. It also points the fast path at quiet lists, empty ones, so
 * that the callbacks cost nothing while they stay linked in the real lists. A port start resets
 * both pointers, and the very next call springs the trap again.
 *
 * All of it is done here, by compare-and-swap, so nothing that DPDK or a driver writes meanwhile
 * is lost. Threads may race through any of these functions.
 */
#include "probe/dpdk/stub/stub.h"

/* Anything else could be a wrapper that calls our entry, and wrapping that would never return. */
static bool is_safe_to_wrap(struct dpdk_side *side, dpdk_burst function)
{
	dpdk_burst earlier = load(side->driver);

	return !earlier || function == earlier || function == load(*side->device_function);
}

static bool can_be_quiet(struct dpdk_side *side)
{
	if (side->list_count > DPDK_QUIET_LISTS)
		return false;
	for (unsigned i = 0; i < side->list_count; i++)
		if (i < DPDK_QUEUES ? has_company(&side->lists[i], &side->queues[i])
				    : load(side->lists[i]) != NULL)
			return false;
	return true;
}

/* Each callback stays until its own queue goes through the entry: a poll may be under way. */
static void begin_quiet(struct dpdk_side *side)
{
	for (unsigned i = 0; i < DPDK_QUEUES && i < side->list_count; i++) {
		struct dpdk_callback *ours = &side->queues[i].callback;

		store(side->quiet_lists[i], load(side->lists[i]) == ours ? ours : NULL);
	}
	exchange_if(*side->fast_lists, side->lists, side->quiet_lists);
}

bool whystall_take_over(struct dpdk_side *side)
{
	dpdk_burst function = load(*side->fast_function);

	if (function == side->entry)
		return true;
	if (!is_on() || !is_safe_to_wrap(side, function))
		return false;

	/* The port may have new queues, at the addresses of old ones. */
	for (unsigned i = 0; i < DPDK_QUEUES; i++)
		store(side->queues[i].driver_queue, NULL);
	whystall_empty_cache(side);
	store(side->driver, function);
	if (exchange_if(*side->fast_function, function, side->entry) && can_be_quiet(side))
		begin_quiet(side);
	/* Had whystall disarmed meanwhile, the lists would stay quiet with nothing to end that. */
	if (!is_on())
		whystall_give_back(side);
	return load(*side->fast_function) == side->entry;
}

void whystall_end_quiet(struct dpdk_side *side)
{
	if (is_quiet(side))
		exchange_if(*side->fast_lists, side->quiet_lists, side->lists);
}

/* Writes nothing shared, since a forked child comes here too. */
void whystall_give_back(struct dpdk_side *side)
{
	whystall_end_quiet(side);
	exchange_if(*side->fast_function, side->entry, load(side->driver));
}
