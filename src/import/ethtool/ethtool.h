/* `ethtool -S` dumps and ethtool_stats.pl, with whatever else ethtool said of the same NICs. */
#pragma once

#include "import/importer.h"

extern const struct importer ethtool_importer;
