/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What delay.bpf.c shares with whystall, for each CPU. */
#pragma once

#include "../trial.h"
#include "shared.h"

struct napi_delay_cpu {
	struct trial trial;
	__u64 packets;
	__u64 polls;
	__u64 full_polls;
} __attribute__((aligned(64)));
