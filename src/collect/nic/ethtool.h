/* The ethtool requests whose answers are lists. */
#pragma once

#include "collect/nic/interface.h"

/* Far more than any NIC has: the kernel writes as many as there are now, whatever room it is told.
 */
#define ETHTOOL_MOST_STRINGS 60000

typedef ARRAY(const char *) ethtool_strings;

/* Appends the strings of a set such as ETH_SS_STATS, which live in the arena. */
void ethtool_read_strings(const struct interface *interface, int set, ethtool_strings *strings,
			  struct arena *arena);
