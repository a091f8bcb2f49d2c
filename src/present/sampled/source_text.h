/* Lines of source files, as they are on this machine now. A zeroed set has read none. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/located.h"
#include "base/table.h"

struct source_texts {
	uint64_t recorded_unix_ns; /* a file that changed after this may not match */
	struct table files;
	const char *missing;  /* the first path that could not be read, or NULL */
	const char *changed;  /* and the first that is newer than the recording */
	const char *withheld; /* and the first that lies outside the folder it is confined to */
};

/* The line without its indentation, in valid UTF-8. Empty if it cannot be had. */
const char *source_text(struct source_texts *texts, const char *folder, const char *name,
			struct author author, uint64_t line);
void source_texts_free(struct source_texts *texts);

/* From now on this process reads only source under the folder, whose path has no links. */
void source_texts_confine(const char *folder);
