/* The XDP programs on the NICs: their names, their modes and, if asked, their run times. */
#pragma once

#include "collect/napi/tick.h"

struct xdp_programs {
	int timing_fd; /* negative without --bpf-stats */
	ARRAY(struct attached_program) attached;
	uint64_t look_due_ns;
	uint64_t generations; /* the sum of the interfaces', at the last look */
};

void xdp_programs_open(struct xdp_programs *programs, struct collection *collection);
void xdp_programs_tick(struct xdp_programs *programs, const struct napi_tick *tick);
void xdp_programs_close(struct xdp_programs *programs);
