/*
 * Wrapping a process's functions, and the calls that they make, in hooks. hook.h has the stub's
 * side, and docs/patching.md the reasoning.
 *
 *   area_open(), search_open(), patcher_open()
 *   patcher_hook_function(), patcher_hook_callee()    these only plan
 *   patcher_commit()                                  again after more planning, as after a dlopen
 *   area_renew()                                      on every tick
 *   patcher_close(), area_close(), search_close()
 */
#pragma once

#include "probe/area.h"
#include "symbols/search.h"

struct patcher;

/* 0, or -ENOTSUP and why this build cannot patch, in which case patcher_open() fails likewise. */
int patcher_available(struct error *err);

/*
 * The area must hold a stub as hook.h describes, and all three must outlive the patcher. This calls
 * area_guard(), and removes the hooks that a killed whystall left. Fails with -EBUSY if
 * another whystall is in the area: write nothing to the stub's data before this has succeeded.
 */
int patcher_open(struct patcher **out, const struct memory *memory, struct area *area,
		 struct search *search, struct error *err);

/*
 * Plans a hook with this site number on the function at the address. Returns how many bytes of
 * stack arguments it carries, or -ENOTSUP with the reason why that function cannot be hooked;
 * -EEXIST if it is hooked already.
 */
int patcher_hook_function(struct patcher *patcher, uint64_t address, uint32_t site,
			  struct error *err);

/* A place where a function calls another, or jumps to it. */
struct callee {
	uint64_t function;
	uint64_t address; /* of the instruction */
	const char *name; /* lasts as long as the search */
	bool is_syscall;  /* libc's wrapper of a system call */
};

typedef ARRAY(struct callee) callees;

/* Appends those of the function's calls that can be hooked, the ones in its cold part too. */
void patcher_list_callees(struct patcher *patcher, uint64_t function, callees *list);

/* Plans a hook on one of them, after the function's own. Fails as above. */
int patcher_hook_callee(struct patcher *patcher, const struct callee *callee, uint32_t site,
			struct error *err);

/* When all threads were stopped, on the recording's clock. */
struct patch_pause {
	uint64_t start_ns;
	uint64_t duration_ns; /* 0 if there was nothing to do */
	uint64_t threads;
};

/* Carries out what is planned. After a failure the code is valid, and closing restores it. */
int patcher_commit(struct patcher *patcher, struct patch_pause *stopped, struct error *err);

/* Restores the code and leaves the area, whose data stays readable. Accepts NULL. */
void patcher_close(struct patcher *patcher);
