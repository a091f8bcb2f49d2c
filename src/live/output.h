/* Creating the file for a new recording without harming any that exists. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct output {
	int fd;		   /* open for reading and writing; negative if not created */
	char *path;	   /* NULL if the recording is only in memory */
	char *moved_aside; /* where an earlier file of that name now is, or NULL */
};

/* With a NULL path, picks a new name in the current folder. /dev/null keeps it in memory. */
int output_create(struct output *output, const char *path, struct error *err);

/* How such a name begins. The caller frees it. */
char *output_dated_stem(void);

/* Creates STEM.SUFFIX, or the first of STEM-2.SUFFIX and so on that is free. */
int output_create_numbered(struct output *output, const char *stem, const char *suffix,
			   struct error *err);

/* Puts the file in place of whatever has that path. */
int output_rename(struct output *output, const char *path, struct error *err);

/* Renames it to STEM.why, or the first of STEM-2.why and so on that is free. */
int output_rename_new(struct output *output, const char *stem, struct error *err);

/* Whether its path still leads to it. */
bool output_is_in_place(const struct output *output);

/* The local time, as names of files have it. Free it. */
char *output_date(void);

/* Removes the file and puts back what was there, for a run that never began. */
void output_undo(struct output *output);

void output_free(struct output *output);
