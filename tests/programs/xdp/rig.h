/* A veth pair with an XDP program, in a network namespace that ends with this process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "traffic.h"

#define SENDER "veth0"
#define RECEIVER "veth1"

/* Exits with the reason if the result is negative. */
long must(long result, const char *what);

void rig_make(int queues);
void rig_attach(const char *interface, bool generic);
void rig_thread_napi(void);
void rig_set_target(const char *map, uint32_t value);

/* Sends frames from SENDER, which RECEIVER handles before this returns. */
void rig_send(enum fate fate, unsigned count);

/* consumer.c: an AF_XDP socket on RECEIVER's first queue. */
void consumer_open(void);

/* Takes what has arrived, and hands its buffers back or else leaks them. */
void consumer_take(bool refill);
