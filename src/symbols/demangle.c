#include "symbols/demangle.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#define MAX_MANGLED_BYTES 4096

typedef int demangler(const char *symbol, int options, demangle_callbackref emit, void *output);

struct output {
	struct name *name;
	size_t length;
	jmp_buf full;
};

/* Back references let a short name expand without limit, so leave as soon as there is no room. */
static void append(const char *text, size_t size, void *context)
{
	struct output *output = context;
	size_t taken = MIN(size, sizeof(output->name->text) - 1 - output->length);

	memcpy(output->name->text + output->length, text, taken);
	output->length += taken;
	output->name->text[output->length] = '\0';
	if (taken < size)
		longjmp(output->full, 1);
}

static bool decode(struct name *name, const char *symbol, demangler *scheme, int options)
{
	struct output output = { .name = name };

	if (setjmp(output.full))
		return true;
	return scheme(symbol, options, append, &output) && output.length > 0;
}

static const char *decode_any(struct name *out, const char *symbol, int options)
{
	char bare[MAX_MANGLED_BYTES];
	size_t length = MIN(strcspn(symbol, "@"), sizeof(bare) - 1);

	memcpy(bare, symbol, length);
	bare[length] = '\0';
	/* Rust's older names are valid C++ too, so Rust goes first. */
	if (!decode(out, bare, rust_demangle_callback, options) &&
	    !decode(out, bare, cplus_demangle_v3_callback, options))
		snprintf(out->text, sizeof(out->text), "%.*s", (int)sizeof(out->text) - 1,
			 length ? bare : symbol);
	return out->text;
}

const char *demangle(struct name *out, const char *symbol)
{
	return decode_any(out, symbol, DMGL_ANSI);
}

const char *demangle_with_parameters(struct name *out, const char *symbol)
{
	return decode_any(out, symbol, DMGL_ANSI | DMGL_PARAMS);
}
