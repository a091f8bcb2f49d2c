/* Sums of polls and packets, which CPUs, queues and NICs all keep in the same way. */
#pragma once

#include "analyze/napi/napi.h"

/* Takes polls, or the packets that an XDP program counted. */
void napi_load_add(struct napi_load *load, const struct record *record,
		   const struct timeline *timeline);

/* Makes a part's rates ones over all the time that the whole was watched. */
void napi_load_widen(struct napi_load *part, const struct napi_load *whole);
