/* The memfd behind a shared area, and getting it mapped in the target. */
#pragma once

#include "probe/area.h"

#define AREA_NAME_BYTES 32

struct area_file {
	const struct memory *memory;
	const struct area_spec *spec;
	char name[AREA_NAME_BYTES];
	char link[AREA_NAME_BYTES + 32]; /* as /proc shows it */
	size_t bytes;

	int fd; /* -1 until it is open */
	uint64_t inode;
};

int area_file_init(struct area_file *file, const struct memory *memory,
		   const struct area_spec *spec, struct error *err);

/* Refuses what is mapped at this address unless it is of our version. */
int area_file_check_version(const struct area_file *file, uint64_t address, struct error *err);

/* Opens the file through a link in /proc, if it is complete and has this inode. */
bool area_file_reopen(struct area_file *file, const char *path, uint64_t inode);

/*
 * Maps a new file in the target, and sets the address and the stopped thread in *area. If there is
 * an address already, the new file takes over the place and the data of the old one.
 */
int area_file_install(struct area_file *file, struct area *area, struct error *err);

void area_file_close(struct area_file *file);
