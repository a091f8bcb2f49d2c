/* Spares libdw the large compressed sections, which zlib would take three times as long over. */
#pragma once

#include "symbols/object.h"

/* Check their sizes first. What cannot be inflated is left as it is. */
void inflate_dwarf(struct object *object);
