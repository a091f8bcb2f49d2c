#include "probe/patch/names.h"

#include <fnmatch.h>

const char objection_returns_twice[] = "it returns twice, the second time to a frame that has gone";
const char objection_switches_stacks[] = "it switches stacks";
const char objection_uses_return_address[] = "it uses its own return address, which a hook changes";
static const char starts_thread[] = "it can return in a new thread or process on another stack";
const char objection_restores_signal[] = "it returns from a signal handler, and is never called";
const char objection_is_entry_point[] = "it is an entry point, and is never called";

static const struct {
	const char *pattern; /* without leading underscores */
	const char *objection;
} known[] = {
	{ "setjmp", objection_returns_twice },
	{ "sigsetjmp*", objection_returns_twice },
	{ "getcontext", objection_returns_twice },
	{ "vfork", objection_returns_twice },
	{ "swapcontext", objection_switches_stacks },
	{ "setcontext", objection_switches_stacks },
	{ "morestack*", objection_switches_stacks },
	{ "*_fcontext", objection_switches_stacks },
	{ "clone", starts_thread },
	{ "clone3", starts_thread },
	{ "dlopen", objection_uses_return_address },
	{ "dlmopen", objection_uses_return_address },
	{ "dlsym", objection_uses_return_address },
	{ "dlvsym", objection_uses_return_address },
	{ "dl_iterate_phdr", objection_uses_return_address },
	{ "mcount", objection_uses_return_address },
	{ "fentry__", objection_uses_return_address },
	{ "x86_*_thunk*", objection_uses_return_address },
	{ "Unwind_*", "it is part of the unwinder, which works on its caller's frame" },
	{ "dl_runtime_*", "it is part of the loader's lazy binding, and is never called" },
	{ "restore_rt", objection_restores_signal },
};

const char *vet_name(const char *name)
{
	for (size_t i = 0; i < LENGTH(known); i++) {
		if (fnmatch(known[i].pattern, name + strspn(name, "_"), 0) == 0)
			return known[i].objection;
	}
	return NULL;
}

const char *vet_names(const struct loaded *module, uint64_t start)
{
	GElf_Shdr header;

	if (object_section(module->object, ".go.buildinfo", &header) ||
	    object_section(module->object, ".gopclntab", &header))
		return "it is in a Go program, whose runtime moves stacks and must know every "
		       "frame";
	for (const struct code_symbol *alias = NULL;
	     (alias = loaded_alias(module, start, alias));) {
		if (vet_name(alias->name))
			return vet_name(alias->name);
	}
	return NULL;
}
