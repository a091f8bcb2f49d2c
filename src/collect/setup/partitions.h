/* The CPUs that cpuset partitions keep other tasks off, as isolcpus= does but without a reboot. */
#pragma once

#include "recording/writer.h"

void partitions_describe(struct writer *writer);
