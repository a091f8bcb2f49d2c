/* Recording and summarising, for the commands that do it. */
#pragma once

#include <stdio.h>

#include "live/recorder.h"
#include "live/session.h"

#define EXIT_RECORD_FAILED 125

/* Records, prints the summary on any stream given, and returns what `record` exits with. */
int record_and_summarise(const struct record_request *request, FILE *summary);

/* The same on the session's hosts. Frees the session. */
int record_remotely(struct session *session, const char *path, bool squeezing, FILE *summary);
