#include "base/histogram.h"

#include <math.h>

double histogram_quantile(const uint64_t *counts, size_t buckets, double share)
{
	uint64_t total = 0, below = 0;

	for (size_t i = 0; i < buckets; i++)
		total += counts[i];
	for (unsigned i = 0; i < buckets; i++) {
		below += counts[i];
		if (below && (double)below >= share * (double)total)
			return histogram_middle(i);
	}
	return NAN;
}
