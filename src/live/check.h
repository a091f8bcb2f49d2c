/* Describes this machine and its set-up, in a recording that is kept in memory. It only reads. */
#pragma once

#include "collect/source.h"
#include "recording/reader.h"

struct check_options {
	bool self_test;
	pid_t pid;	/* whose threads and memory to place; 0 for none */
	name_list nics; /* none for all */
};

int check_machine(struct reader **out, struct check_options *options, struct error *err);

/* The same, for --ssh. */
int check_stream(int fd, struct check_options *options, struct error *err);
