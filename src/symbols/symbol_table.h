/* A debug file cut down to its symbols and build id, to be sent to another machine. */
#pragma once

#include "symbols/object.h"

/* Writes it as an ELF file, in which every other section is empty. False if that fails. */
bool symbol_table_write(const struct object *object, int fd);
