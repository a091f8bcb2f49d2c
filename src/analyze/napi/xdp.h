/* A NIC's XDP programs, and what became of the packets that they saw. */
#pragma once

#include "analyze/napi/napi.h"
#include "analyze/nics.h"

void xdp_add_program(struct report *report, struct napi_nic *nic,
		     const struct xdp_program_record *about);
void xdp_add_count(struct report *report, struct napi_nic *nic, const struct record *record);

/* counted is the same NIC by its driver's counters, or NULL. */
void xdp_finish(struct napi_nic *nic, const struct nic *counted);
