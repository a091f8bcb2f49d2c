/* The least that a hook's stub can do, and the clock reads that any real one must add. */
#include "stub.h"

#include "probe/area_layout.h"

HOOK_HANDLER void hook_enter(struct hook_call *call)
{
	call->scratch[0] = __builtin_ia32_rdtsc();
}

HOOK_HANDLER void hook_leave(struct hook_call *call)
{
	struct stub_data *data = stub_data();

	__asm__ volatile("lfence");
	uint64_t now = __builtin_ia32_rdtsc();
	data->ticks += now - call->scratch[0];
	data->calls[call->site]++;
	stub_check_lease(now);
}
