#include "probe/rehearsal.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "base/array.h"

#define ROUNDS 7

bool rehearsal_open(struct area *area, const struct area_spec *spec)
{
	char *image = mmap(NULL, AREA_DATA_OFFSET + spec->data_bytes, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (image == MAP_FAILED)
		return false;
	memcpy(image, spec->stub, spec->stub_bytes);
	((struct area_lease *)(image + AREA_LEASE_OFFSET))->end_tsc = UINT64_MAX;
	*area = (struct area){ .stub_address = (uintptr_t)image,
			       .data_address = (uintptr_t)image + AREA_DATA_OFFSET,
			       .data = image + AREA_DATA_OFFSET };
	if (mprotect(image, AREA_STUB_MAX_BYTES, PROT_READ | PROT_EXEC) == 0)
		return true;
	rehearsal_close(area, spec);
	return false;
}

void rehearsal_close(struct area *area, const struct area_spec *spec)
{
	munmap((char *)area->data - AREA_DATA_OFFSET, AREA_DATA_OFFSET + spec->data_bytes);
}

static int by_value(const void *left, const void *right)
{
	return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

uint64_t rehearsal_median(int64_t (*round)(void *context), void *context)
{
	int64_t results[ROUNDS];

	for (int i = 0; i < ROUNDS; i++)
		results[i] = round(context);
	qsort(results, ROUNDS, sizeof(results[0]), by_value);
	return MAX(results[ROUNDS / 2], 0);
}
