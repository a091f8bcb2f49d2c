/* Taps on a dataplane that nobody asked to have traced, and that must hardly notice them. */
#pragma once

#include "collect/kernel/coverage.h"

/* Brings the taps of a thrifty coverage up to date with the threads. Drain them first. */
void thrift_update(struct coverage *coverage);

/* Traces less of each thread that has too many events. Call it after each drain. */
void thrift_enforce(struct coverage *coverage);
