/* Reads lspci's listings and hex dumps, and records the link that --link states. */
#pragma once

#include "import/importer.h"

extern const struct importer lspci_importer;
