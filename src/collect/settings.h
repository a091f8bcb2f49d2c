/* Records the settings that advice depends on. recording/kernel_records.h names them. */
#pragma once

#include "collect/quota.h"
#include "collect/source.h"

/* The value ends at its first line's end. */
void settings_put(struct writer *writer, const char *name, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Puts nothing if the file cannot be read. */
void settings_put_file(struct writer *writer, const char *name, const char *path);

void settings_describe_machine(struct writer *writer);
void settings_describe_irq(struct writer *writer, int irq);

/* Of the timed threads, or of the main one while there are none. */
void settings_describe_target(struct collection *collection, pid_t pid, const struct quota *quota);
