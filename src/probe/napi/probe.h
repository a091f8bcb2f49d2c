/* Loading napi.bpf.c and reading its counts. The kernel removes it all when our process ends. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "probe/napi/shared.h"

struct napi_probe;

/* Fails with ENOTSUP if this kernel or this build cannot run such programs at all. */
int napi_probe_open(struct napi_probe **out, struct error *err);

/* Accepts NULL. */
void napi_probe_close(struct napi_probe *probe);

/* Whether the kernel has the tracepoint for it. */
bool napi_probe_sees(const struct napi_probe *probe, enum xdp_fault fault);

/* Counts a device under a number below NAPI_MAX_NICS, in place of any other. Ifindex 0 is none. */
void napi_probe_watch(struct napi_probe *probe, uint16_t nic, struct napi_device device);

struct napi_visitor {
	void (*tally)(void *context, const struct napi_place *place,
		      const struct napi_tally *tally);
	void (*failure)(void *context, const struct xdp_failure *failure, uint64_t packets);
	void (*cpu)(void *context, size_t cpu, const struct napi_cpu_state *state);
	void *context;
};

void napi_probe_read(struct napi_probe *probe, const struct napi_visitor *visitor);

struct bpf_facts {
	char name[128];
	uint64_t runs; /* these two grow only while the kernel times programs */
	uint64_t run_ns;
};

/* Of anyone's BPF program. */
int bpf_facts_read(struct bpf_facts *facts, uint32_t id, struct error *err);

/* Has the kernel time every BPF program, until the descriptor that this returns is closed. */
int bpf_timing_start(struct error *err);
