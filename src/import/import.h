/* Turns other tools' files into a recording in memory. */
#pragma once

#include "import/importer.h"
#include "recording/reader.h"

/* paths ends with NULL. recording, if there is one, is of the same run, and sets its start. */
int import_files(struct reader **out, char *const *paths, const struct import_options *options,
		 const struct reader *recording, struct error *err);
