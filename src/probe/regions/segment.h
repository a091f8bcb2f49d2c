/* Our side of the segment in shared.h, and of the sites that lead a program to it. */
#pragma once

#include "probe/regions/shared.h"
#include "probe/regions/sites.h"

struct segment {
	const struct memory *memory;
	int namespace_fd; /* of IPC, or -1 for our own */
	int id;
	bool is_lent; /* to the process's user, until the process has attached */
	uint64_t secret;
	uint64_t session;
	uint64_t touched_at;
	char *base; /* NULL until it is open */
	struct regions_shared *shared;
};

/*
 * Takes over the segment that an earlier whystall left in the process, or makes one. Fails with
 * -EBUSY if that whystall is still at work. memory must outlast the segment. Close it even then.
 */
int segment_open(struct segment *segment, const struct memory *memory,
		 const struct region_sites *sites, struct error *err);

/* False once another whystall has taken it over, which one may if we are held up. */
bool segment_is_ours(const struct segment *segment);

/* Starts or extends the lease. */
void segment_renew(struct segment *segment, uint64_t lease_ticks);

/* Has the site at this address count as a function of the board. */
void segment_arm(const struct segment *segment, uint64_t address, unsigned function);

enum site_state {
	SITE_ARMED,
	SITE_LAPSED, /* the program disarmed it: the lease ran out, or it could not attach */
	SITE_GONE,   /* never armed, or unloaded since */
};

enum site_state segment_site_state(const struct segment *segment, uint64_t address);

/* Once the process has attached, takes for it the page faults that would come inside regions. */
void segment_touch(struct segment *segment);

/* Lets the process attach as the user that it is by now, unless access.h forbids that. */
int segment_follow_user(struct segment *segment, struct error *err);

/* Ends the lease. Each site disarms itself when it is next reached. */
void segment_stop(struct segment *segment);

/* Stops too, and gives the board's memory back. Accepts a zeroed segment. */
void segment_close(struct segment *segment);

struct region_cost {
	uint64_t added_ps;    /* to each pass through a region; 0 if it could not be measured */
	uint64_t floor_ticks; /* what an empty one reads */
};

/* Times a region of our own for some milliseconds. */
struct region_cost segment_measure_cost(void);
