/* Whether a function would mind being called from a hook's frame, and what it needs there. */
#pragma once

#include "probe/patch/body.h"
#include "probe/patch/names.h"

/* What is carried for a function that hands its stack arguments on by a jump we cannot follow. */
#define STACK_BYTES_PASSED_ON 256
/* And for one that takes their address, as a variadic function does, or has no unwind entry. */
#define STACK_BYTES_OPEN_ENDED 1024
#define STACK_BYTES_MAX 4096

struct needs {
	const char *objection; /* such as "it switches stacks"; NULL if it can be wrapped */
	uint32_t stack_bytes;
	bool is_guess; /* it may use fewer, and so fewer may exist */
};

struct needs vet_body(const struct body *body);

/* The name of the function that this call or jump reaches through the loader's tables, or NULL. */
const char *imported_callee(const struct loaded *module, const struct instruction *call);
