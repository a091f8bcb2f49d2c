#pragma once

#include "probe/area.h"
#include "probe/calls/shared.h"

extern const char calls_stub_image[];
extern const size_t calls_stub_bytes;

static inline struct area_spec calls_area_spec(void)
{
	return (struct area_spec){ .kind = CALLS_AREA_KIND,
				   .version = CALLS_SHARED_VERSION,
				   .stub = calls_stub_image,
				   .stub_bytes = calls_stub_bytes,
				   .data_bytes = sizeof(struct calls_shared) };
}
