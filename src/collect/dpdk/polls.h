/* Turns the growth of the stub's counters into records. */
#pragma once

#include "collect/source.h"
#include "probe/area.h"

struct polls;

/* What the counters hold now is the baseline. The area must outlive the polls. */
struct polls *polls_open(struct collection *collection, pid_t pid, const struct area *area);

/* Also adds the CPUs that are polled on to the collection. With last, counting is over. */
void polls_put(struct polls *polls, uint64_t now_ns, bool last);

bool polls_saw_rx(const struct polls *polls);
bool polls_saw_tx(const struct polls *polls);
bool polls_saw_unanswered_tx(const struct polls *polls);

/* Accepts NULL. */
void polls_close(struct polls *polls);
