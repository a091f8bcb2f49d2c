/* A schedule's groups, open in one place. */
#pragma once

#include "collect/counters/schedule.h"

struct open_group {
	size_t index; /* in the schedule */
	struct counter_group counters;
	struct group_reading reading; /* the latest */
};

struct station {
	ARRAY(struct open_group) groups;
};

/* What stations have counted since it was last put. */
struct harvest {
	const struct schedule *schedule;
	struct collection *collection;
	ARRAY(struct group_reading) readings; /* as the schedule's groups */
};

struct site {
	enum reach reach;
	pid_t tid;
	int cpu;
	bool at_exec; /* counting starts at the thread's next exec */
};

/* Opens all the groups that belong there, or none. */
int station_open(struct station *station, const struct schedule *schedule, struct site site,
		 struct error *err);

/* Adds to the harvest. Returns how long the place was counted; a thread, only while it ran. */
uint64_t station_read(struct station *station, struct harvest *harvest);

/* Accepts a zeroed station. */
void station_close(struct station *station);

/* Empties the harvest into records like this one, which has its times and its place. */
void harvest_put(struct harvest *harvest, struct record model);
