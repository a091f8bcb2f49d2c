/* DPDK's memzones: the named blocks of memory that hold its rings and mempools. Only reads. */
#pragma once

#include "probe/memory.h"
#include "symbols/maps.h"

#define ZONE_NAME_BYTES 32

/* struct rte_memzone, which is the same from 19.11 to 26.07. */
struct memzone {
	char name[ZONE_NAME_BYTES];
	uint64_t iova;
	uint64_t address;
	uint64_t bytes;
	uint64_t page_bytes;
	int32_t socket;
	uint32_t flags;
};

struct zone {
	struct memzone is; /* its name is terminated */
	uint64_t entry;	   /* where that is in the target. What the zone holds points back to it. */
};

typedef ARRAY(struct zone) zone_list;

struct stretch {
	uint64_t start;
	uint64_t end;
};

/* A search for the list of zones, made a little at a time. */
struct zone_search {
	ARRAY(struct stretch) left; /* the likeliest last */
};

void zone_search_begin(struct zone_search *search, const struct maps *maps, pid_t pid);

/* Returns the address of the list's header, or 0. The search is over once nothing is left. */
uint64_t zone_search_step(struct zone_search *search, const struct memory *memory);

/* Replaces the list's contents. Returns false if the header no longer describes a list. */
bool zones_read(zone_list *zones, const struct memory *memory, uint64_t header);

/* How many zones there are, by one small read. */
uint32_t zones_count(const struct memory *memory, uint64_t header);

/* The rest of the zone's name if it starts with the prefix, or NULL. */
const char *zone_named(const struct zone *zone, const char *prefix);

/* The zone that starts at the address, or NULL. */
const struct zone *zone_at(const zone_list *zones, uint64_t address);

/* A file that all processes with these zones map, and no others do; or NULL. */
const struct mapping *zones_shared_file(const struct maps *maps);
