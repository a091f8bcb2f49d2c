/* Creating the file for a new recording without harming any that exists. */
#pragma once

#include "base/error.h"

struct output {
	int fd;		   /* open for reading and writing; -1 if not created */
	char *path;	   /* NULL if the recording is only in memory */
	char *moved_aside; /* where an earlier file of that name now is, or NULL */
};

/* With a NULL path, picks a new name in the current folder. /dev/null keeps it in memory. */
int output_create(struct output *output, const char *path, struct error *err);

/* How such a name begins. The caller frees it. */
char *output_dated_stem(void);

/* Removes the file and puts back what was there, for a run that never began. */
void output_undo(struct output *output);

void output_free(struct output *output);
