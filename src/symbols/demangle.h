/* Linker names as a programmer would write them. */
#pragma once

struct name {
	char text[1024];
};

/*
 * Decodes C++ and both Rust schemes, leaving out parameters, hashes and any "@VERSION". Other names
 * pass through. A name that does not fit is cut. Returns out->text.
 */
const char *demangle(struct name *out, const char *symbol);
const char *demangle_with_parameters(struct name *out, const char *symbol);
