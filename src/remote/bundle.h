/* The files that make whystall run on a host that has none of its libraries. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#define BUNDLE_PROGRAM "lib/whystall" /* as in the tarball, where bin/whystall is a script */

struct bundled {
	const char *source;
	const char *name; /* within the deployed folder */
	size_t bytes;
};

/* A zeroed bundle is empty. */
struct bundle {
	ARRAY(struct bundled) files;
	size_t bytes;
	const char *loader;    /* its name; empty if the program runs by itself */
	const char *machine;   /* as uname -m gives it */
	const char *checksums; /* as sha256sum -c reads them, after bundle_sum() */
	struct arena strings;
};

/*
 * With a NULL collector, the running program with its loader and libraries. Otherwise that
 * binary alone, or that unpacked tarball. Free it even after an error.
 */
int bundle_gather(struct bundle *bundle, const char *collector, struct error *err);
int bundle_sum(struct bundle *bundle, struct error *err);
void bundle_free(struct bundle *bundle);
