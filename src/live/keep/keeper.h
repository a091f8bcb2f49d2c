/*
 * The flight recorder. It stands between a recording's chunks and its file, which is an ordinary
 * recording at every moment: now and then a copy of its newest segments replaces it. A save is such
 * a copy under a new name.
 */
#pragma once

#include <signal.h>

#include "live/keep/options.h"
#include "live/output.h"
#include "recording/writer.h"

#define KEEPER_SIGNAL SIGUSR1

struct keeper;

/*
 * The output's descriptor and path change from now on. This also takes over KEEPER_SIGNAL, so call
 * it before starting threads.
 */
struct keeper *keeper_open(struct output *output, const struct keep_options *options);

/* Takes over the flushes of each host's writer in turn, once it has been opened on the output. */
void keeper_attach(struct keeper *keeper, struct writer *writer);

/* For a host other than this machine: how far its clock is ahead of ours. */
void keeper_set_clock(struct keeper *keeper, size_t host, int64_t ahead_ns);

/* Call it twice a second, to look for triggers, save and trim. A failure shows in the next flush.
 */
void keeper_step(struct keeper *keeper, uint64_t now_ns);

/* Once the writers are closed: makes the saves that are waiting, and trims the file. */
int keeper_finish(struct keeper *keeper, struct error *err);

/* Accepts NULL. */
void keeper_close(struct keeper *keeper);
