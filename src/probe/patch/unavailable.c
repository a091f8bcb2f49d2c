/* Takes the place of the patcher on other processors, and in a build without Zydis. */
#include <errno.h>

#include "probe/patch/patcher.h"

#define UNUSED __attribute__((unused))

int patcher_available(struct error *err)
{
#ifdef __x86_64__
	error_set(err, ENOTSUP, "this whystall was built without Zydis, and cannot patch code");
	error_remedy(err, "install Zydis, and build with -Dzydis=enabled");
	return -ENOTSUP;
#else
	return error_set(err, ENOTSUP, "only x86-64 code can be patched");
#endif
}

int patcher_open(struct patcher **out UNUSED, const struct memory *memory UNUSED,
		 struct area *area UNUSED, struct search *search UNUSED, struct error *err)
{
	return patcher_available(err);
}

int patcher_hook_function(struct patcher *patcher UNUSED, uint64_t address UNUSED,
			  uint32_t site UNUSED, struct error *err)
{
	return patcher_available(err);
}

void patcher_list_callees(struct patcher *patcher UNUSED, uint64_t function UNUSED,
			  callees *list UNUSED)
{
}

int patcher_hook_callee(struct patcher *patcher UNUSED, const struct callee *callee UNUSED,
			uint32_t site UNUSED, struct error *err)
{
	return patcher_available(err);
}

int patcher_commit(struct patcher *patcher UNUSED, struct patch_pause *stopped UNUSED,
		   struct error *err)
{
	return patcher_available(err);
}

void patcher_close(struct patcher *patcher UNUSED)
{
}
