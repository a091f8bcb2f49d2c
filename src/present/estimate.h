/* What `whystall pcie` prints. */
#pragma once

#include <stdio.h>

#include "analyze/pci/estimate.h"

void text_estimate_write(FILE *out, const struct pcie_estimate *estimate);
void json_estimate_write(FILE *out, const struct pcie_estimate *estimate);
