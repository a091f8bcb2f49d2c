/* Loading delay.bpf.c. The kernel removes it when our process ends. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "probe/napi/delay_shared.h"

struct napi_delay {
	struct napi_delay_cpu *cpus; /* the kernel's own memory */
	size_t cpu_count;

	struct bpf_object *object; /* private */
	struct bpf_link *link;
};

/* It delays nothing until a trial is ordered. Start with a zeroed one, and close it either way. */
int napi_delay_open(struct napi_delay *delay, struct napi_device device, struct error *err);
void napi_delay_close(struct napi_delay *delay);
