/* What reports call the things of the receive path. */
#pragma once

#include "analyze/napi/napi.h"

const char *cpu_state_name(enum cpu_state state);

/* Where most of the polls ran: "softirq", "thread" or "busy-poll". */
const char *napi_context_name(const struct napi_counts *counts);

const char *xdp_mode_name(uint64_t mode);
const char *xdp_kind_name(enum xdp_count_kind kind);

/* "XDP_DROP" or "ENOSPC"; NULL if it has none. */
const char *xdp_code_name(const struct xdp_outcome *outcome);

const char *xsk_mode_name(const struct xsk_record *socket);
