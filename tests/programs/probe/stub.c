/* The least probe: counts the victim's calls, by who made them. */
#include "probe/area_layout.h"

void count_call(int caller);

void count_call(int caller)
{
	uint64_t *calls = stub_data();

	if (!stub_is_leased())
		return;
	calls[caller]++;
	stub_check_lease(__builtin_ia32_rdtsc());
}
