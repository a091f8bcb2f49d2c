/* NAPI polls and XDP's failures: from BPF where the kernel allows, or else from perf's events. */
#pragma once

#include "collect/napi/cpu_times.h"

struct napi_polls;

/* NULL if neither way works, which is then recorded. */
struct napi_polls *napi_polls_open(struct collection *collection);

/* Charges what the watching cost to the times. */
void napi_polls_tick(struct napi_polls *polls, const struct napi_tick *tick,
		     struct cpu_times *times);

/* As in struct source. */
uint64_t napi_polls_wake(struct napi_polls *polls, uint64_t now_ns);

/* Accepts NULL. */
void napi_polls_close(struct napi_polls *polls);
