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
 * Takes over the flushes of a writer that has just been opened on the output, whose descriptor and
 * path change from now on. It also takes over KEEPER_SIGNAL, so call it before starting threads.
 */
struct keeper *keeper_open(struct output *output, struct writer *writer,
			   const struct keep_options *options);

/* Before each flush, about twice a second: the time on the recording's clock. */
void keeper_advance(struct keeper *keeper, uint64_t now_ns);

/* Once the writer is closed: makes the saves that are waiting, and trims the file. */
int keeper_finish(struct keeper *keeper, struct error *err);

/* Accepts NULL. */
void keeper_close(struct keeper *keeper);
