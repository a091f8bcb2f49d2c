/* The insides of symbols.h and space.h, for use within the layer. */
#pragma once

#include "symbols/binary.h"
#include "symbols/ranges.h"
#include "symbols/space.h"

#define RULE_CACHE_BITS 15

/* Owners of keys that stand for all the code of which nothing more is known. */
enum {
	OWNER_UNMAPPED = 1,
	OWNER_ANONYMOUS,
	OWNER_HOOK,
	OWNER_LAST_FIXED = OWNER_HOOK
};

struct cached_rule {
	struct code_key key;
	const struct rule *rule;
};

struct symbols {
	uint64_t last_id;
	struct binaries binaries;
	struct name names[DESCRIPTION_MAX_FRAMES];
	/* Ids are not used again, so an entry whose module has gone just never matches. */
	struct cached_rule rules[1 << RULE_CACHE_BITS];
};

struct space {
	struct symbols *symbols;
	pid_t pid;	       /* 0 if it is of the past */
	pid_t jit_pid;	       /* in the name of its perf map */
	struct ranges code;    /* each owned by a struct binary, or by NULL if anonymous */
	struct table binaries; /* the ones that it is a user of */
	struct table blocks;   /* of anonymous code, by address: the first word of each */
	struct perf_map *perf_map;
};

static inline uint64_t symbols_new_id(struct symbols *symbols)
{
	return ++symbols->last_id;
}

/* Starts a description of one frame. */
void description_start(struct description *out, const char *module, uint64_t offset,
		       const char *function);

/* Reads the range's module if this is its first use. NULL if there is none, or it is unreadable. */
struct module *space_module(struct space *space, const struct range *range);

/* As binary_read(), for one that another tool recorded. */
void past_binary_read(struct binaries *binaries, struct binary *binary, const struct range *range);

/* The rule for an address within the range. */
const struct rule *space_rule(struct space *space, const struct range *range, uint64_t address);
