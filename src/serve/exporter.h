/* What `top --prometheus` serves: /metrics, and the findings in words at /. */
#pragma once

#include "live/feed.h"
#include "serve/listener.h"

struct exporter;

/* Starts a thread that answers from the last look, so a client never holds up the measuring. */
int exporter_open(struct exporter **out, const struct listener *listener, struct error *err);

/* Give it every look, with its news. */
int exporter_publish(struct exporter *exporter, const struct look *look, struct error *err);

/* Accepts NULL. */
void exporter_close(struct exporter *exporter);
