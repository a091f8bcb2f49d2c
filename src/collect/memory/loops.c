#include "collect/memory/loops.h"

#include <stdbool.h>
#include <sys/auxv.h>

#include "base/array.h"

#define WIDEST_SETS 2

typedef void code(char *, char *, char *, char *, size_t);

struct instruction_set {
	const char *names[2];
	code *loops[TRAFFIC_KINDS][2];
};

/* Reads have a second form with four streams, and the others one with non-temporal stores. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are pasted into names */
#define INSTRUCTION_SET(id, name)                                                        \
	code id##_read, id##_read_4, id##_write, id##_write_nt, id##_copy, id##_copy_nt, \
		id##_triad, id##_triad_nt;                                               \
	static const struct instruction_set id = {                                       \
		{ name, name " non-temporal" },                                          \
		{ { id##_read, id##_read_4 },                                            \
		  { id##_write, id##_write_nt },                                         \
		  { id##_copy, id##_copy_nt },                                           \
		  { id##_triad, id##_triad_nt } },                                       \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef __x86_64__
INSTRUCTION_SET(avx512, "AVX-512");
INSTRUCTION_SET(avx, "AVX");
INSTRUCTION_SET(sse2, "SSE2");

static void widest_sets(const struct instruction_set *sets[WIDEST_SETS])
{
	bool has_avx512 = __builtin_cpu_supports("avx512f");

	sets[0] = has_avx512 ? &avx : &sse2;
	if (__builtin_cpu_supports("avx"))
		sets[1] = has_avx512 ? &avx512 : &avx;
}
#else
INSTRUCTION_SET(sve, "SVE");
INSTRUCTION_SET(neon, "NEON");

static void widest_sets(const struct instruction_set *sets[WIDEST_SETS])
{
	bool has_sve = getauxval(AT_HWCAP) & HWCAP_SVE;

	sets[0] = &neon;
	if (has_sve)
		sets[1] = &sve;
}
#endif

size_t loops_for(enum traffic traffic, struct loop loops[LOOP_CHOICES])
{
	static const unsigned streams[TRAFFIC_KINDS][2] = {
		{ 1, 4 }, { 1, 1 }, { 2, 2 }, { 3, 3 }
	};
	const struct instruction_set *sets[WIDEST_SETS] = { 0 };
	size_t count = 0;

	widest_sets(sets);
	for (size_t i = 0; i < LENGTH(sets) && sets[i]; i++)
		for (size_t form = 0; form < 2; form++)
			loops[count++] =
				(struct loop){ sets[i]->loops[traffic][form],
					       streams[traffic][form],
					       sets[i]->names[traffic == TRAFFIC_READ ? 0 : form] };
	return count;
}
