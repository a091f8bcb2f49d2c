/*
 * whystall.h: marks regions of your code for `whystall record --call NAME` to time.
 * SPDX-License-Identifier: Apache-2.0
 *
 *	WHYSTALL_BEGIN(parse);		{
 *	...					WHYSTALL_SCOPE(parse);
 *	WHYSTALL_END(parse);			...
 *					}
 *
 * A name is an identifier. BEGIN and SCOPE declare a variable, so END must be where that is in
 * view. A region that is left without its END is not counted; a SCOPE ends however its block does.
 *
 * There is nothing to link. Until whystall asks for a region, each end of it costs a load and a
 * branch. With WHYSTALL_DISABLE defined, or on any system but Linux on x86-64 or arm64, it costs
 * nothing. docs/regions.md has the rest, and what the code below and whystall agree on.
 */
#ifndef WHYSTALL_H
#define WHYSTALL_H

#if defined(WHYSTALL_DISABLE) || !defined(__GNUC__) || !defined(__linux__) || \
	!defined(__LP64__) || !(defined(__x86_64__) || defined(__AARCH64EL__))

#define WHYSTALL_BEGIN(name) ((void)0)
#define WHYSTALL_END(name) ((void)0)
#define WHYSTALL_SCOPE(name) ((void)0)

#else

/* This is C, which a C++ build may otherwise reject for its casts and null pointers. */
#ifdef __cplusplus
#pragma GCC system_header
#endif

#include <stddef.h>
#include <stdint.h>

#define WHYSTALL_BEGIN(name)                       \
	struct whystall_region whystall_in_##name; \
	WHYSTALL_START_(&whystall_in_##name, #name)

#define WHYSTALL_END(name) whystall_finish_(&whystall_in_##name)

#define WHYSTALL_SCOPE(name)                                                                     \
	struct whystall_region whystall_scope_##name __attribute__((cleanup(whystall_finish_))); \
	WHYSTALL_START_(&whystall_scope_##name, #name)

/* Nothing below is for programs to use. */

#ifdef __cplusplus
extern "C" {
#endif

/* One for each place where a region begins. Only whystall makes it anything but zero. */
struct whystall_site {
	uint64_t wanted;
	uint64_t segment; /* System V shared memory that starts with a struct whystall_probe */
	uint64_t secret;  /* tells it from a stranger's segment that has since got its number */
};

struct whystall_probe {
	uint64_t secret;
	uint64_t entry_offset;
};

struct whystall_region;

/* With a site, the region begins; without, it ends. With no region, the probe settles in. */
typedef void whystall_entry(struct whystall_region *region, struct whystall_site *site,
			    uint64_t *thread_words, void *caller);

struct whystall_region {
	whystall_entry *entry; /* null unless it is being timed */
	uint64_t words[7];     /* the probe's */
};

#define WHYSTALL_NOTE_TYPE 1 /* the version of all this */
#define WHYSTALL_CODE_BYTES 65536

/* One of each in a program or library. */
#define WHYSTALL_MERGED_ __attribute__((weak, visibility("hidden")))
extern WHYSTALL_MERGED_ struct whystall_probe *whystall_probe_1;
extern WHYSTALL_MERGED_ __thread uint64_t whystall_thread_1[4];
struct whystall_probe *whystall_probe_1;
__thread uint64_t whystall_thread_1[4];

/* Sanitizers cannot vouch for a function that they did not compile. */
#ifdef __clang__
#define WHYSTALL_RARE_ static __attribute__((noinline, unused, no_sanitize("cfi", "function")))
#else
#define WHYSTALL_RARE_ static __attribute__((noinline, unused))
#endif

#ifdef __x86_64__
enum {
	WHYSTALL_MPROTECT_ = 10,
	WHYSTALL_SHMAT_ = 30,
	WHYSTALL_SHMDT_ = 67
};
#define WHYSTALL_ADDRESS_ "lea {.Lwhystall%=(%%rip), %0|%0, [rip + .Lwhystall%=]}"
#else
enum {
	WHYSTALL_MPROTECT_ = 226,
	WHYSTALL_SHMAT_ = 196,
	WHYSTALL_SHMDT_ = 197
};
#define WHYSTALL_ADDRESS_ "adrp %0, .Lwhystall%=\n add %0, %0, :lo12:.Lwhystall%="
#endif

/* No function, so that a report names the user's own as the place of the region. */
#define WHYSTALL_TEST_(region, site)                                                  \
	((region)->entry = NULL,                                                      \
	 __builtin_expect(__atomic_load_n(&(site)->wanted, __ATOMIC_RELAXED) != 0, 0) \
		 ? whystall_enter_(region, site)                                      \
		 : (void)0)

/* Makes the site, and an ELF note that names it. Notes are loaded, so stripping leaves them. */
#define WHYSTALL_START_(region, name)                                                   \
	do {                                                                            \
		struct whystall_site *whystall_site_;                                   \
		__asm__(".pushsection .data\n .balign 8\n"                              \
			".Lwhystall%=: .quad 0, 0, 0\n .popsection\n"                   \
			".pushsection .note.whystall, \"a\", \"note\"\n .balign 4\n"    \
			".long 9, .Lwhystall_end%= - .Lwhystall_note%=, 1\n"            \
			".asciz \"whystall\"\n .balign 4\n"                             \
			".Lwhystall_note%=: .long .Lwhystall%= - .\n"                   \
			".asciz \"" name "\"\n"                                         \
			".Lwhystall_end%=: .balign 4\n .popsection\n" WHYSTALL_ADDRESS_ \
			: "=r"(whystall_site_));                                        \
		WHYSTALL_TEST_(region, whystall_site_);                                 \
	} while (0)

/* Without libc, so errno is left alone. A failure is a negative errno. */
static __inline__ int64_t whystall_system_call_(int64_t number, uint64_t first, uint64_t second,
						uint64_t third)
{
#ifdef __x86_64__
	__asm__ __volatile__("syscall"
			     : "+a"(number)
			     : "D"(first), "S"(second), "d"(third)
			     : "rcx", "r11", "memory");
#else
	__asm__ __volatile__("mov x8, %0\n mov x0, %1\n mov x1, %2\n mov x2, %3\n"
			     "svc 0\n mov %0, x0"
			     : "+r"(number)
			     : "r"(first), "r"(second), "r"(third)
			     : "x0", "x1", "x2", "x8", "memory");
#endif
	return number;
}

static __inline__ whystall_entry *whystall_entry_of_(const struct whystall_probe *probe)
{
	return (whystall_entry *)((uintptr_t)probe + probe->entry_offset);
}

/* Threads that get here together each attach, and all but one let go again. Nobody waits. */
WHYSTALL_RARE_ struct whystall_probe *whystall_attach_(const struct whystall_site *site,
						       struct whystall_probe *old)
{
	const uint64_t read_and_execute = 5;
	int64_t address = whystall_system_call_(WHYSTALL_SHMAT_, site->segment, 0, 0);
	struct whystall_probe *probe = (struct whystall_probe *)address;

	if (address < 0)
		return 0;
	if (probe->secret == site->secret &&
	    whystall_system_call_(WHYSTALL_MPROTECT_, (uint64_t)address, WHYSTALL_CODE_BYTES,
				  read_and_execute) == 0) {
		whystall_entry_of_(probe)(0, 0, 0, 0);
		if (__sync_bool_compare_and_swap(&whystall_probe_1, old, probe))
			return probe;
	}
	whystall_system_call_(WHYSTALL_SHMDT_, (uint64_t)address, 0, 0);
	probe = __atomic_load_n(&whystall_probe_1, __ATOMIC_ACQUIRE);
	return probe != old ? probe : 0;
}

WHYSTALL_RARE_ void whystall_enter_(struct whystall_region *region, struct whystall_site *site)
{
	struct whystall_probe *probe = __atomic_load_n(&whystall_probe_1, __ATOMIC_ACQUIRE);

	/* whystall sets this last. */
	if (!__atomic_load_n(&site->wanted, __ATOMIC_ACQUIRE))
		return;
	if (!probe || probe->secret != site->secret)
		probe = whystall_attach_(site, probe);
	if (!probe) {
		__atomic_store_n(&site->wanted, 0, __ATOMIC_RELAXED);
		return;
	}
	region->entry = whystall_entry_of_(probe);
	region->entry(region, site, whystall_thread_1, __builtin_return_address(0));
}

WHYSTALL_RARE_ void whystall_leave_(struct whystall_region *region)
{
	region->entry(region, 0, whystall_thread_1, 0);
}

static __inline__ __attribute__((always_inline)) void
whystall_finish_(struct whystall_region *region)
{
	if (__builtin_expect(region->entry != 0, 0))
		whystall_leave_(region);
}

#ifdef __cplusplus
}
#endif

#endif
#endif
