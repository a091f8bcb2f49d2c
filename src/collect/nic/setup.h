/* How NICs are set up: what `ethtool` and its -i, -g, -l, -c, -a and --show-priv-flags show. */
#pragma once

#include "collect/nic/interface.h"
#include "recording/writer.h"

/* Puts its RECORD_NIC, if it exists. */
void nic_describe(const struct interface *interface, struct writer *writer);

/* The same for all of interfaces_of_machine(). */
void nics_describe_machine(struct writer *writer);
