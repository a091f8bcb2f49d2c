/* Telling whether a process uses DPDK, and finding its tables. Only reads. */
#pragma once

#include "base/error.h"
#include "probe/dpdk/layout.h"
#include "probe/memory.h"
#include "symbols/maps.h"

enum dpdk_sign {
	DPDK_NO_SIGN, /* as in a static program that has not yet started DPDK */
	DPDK_LOADED,  /* its library is mapped */
	DPDK_RUNNING, /* its memory is mapped */
};

enum dpdk_sign dpdk_sign(const struct maps *maps);

/*
 * Finds the tables and checks their layout, or fails with -ENOENT, or -E2BIG if trying again would
 * only waste time. Works from the moment that the program's constructors have run. The less sign of
 * DPDK there is, the less memory is searched.
 */
int dpdk_find(struct dpdk_tables *tables, const struct memory *memory, const struct maps *maps,
	      struct error *err);
