/* What this machine lets this user measure, found by trying each thing on ourselves. */
#pragma once

#include <stdbool.h>

#include "recording/writer.h"

/* Puts an ability record for each thing and, if asked, the self-test's records. */
void abilities_describe(struct writer *writer, bool self_test);
