/* The files here that a command on a host needs. They are sent before it starts. */
#pragma once

#include "live/session.h"

/* Where the symbol tables go, within the host's folder of sent files. */
#define PARCELS_SYMBOLS "/.symbols"

/* Points the words that name such files at their copies. */
int parcels_send(struct session *session, struct session_host *host, struct error *err);
