/* A program or library as one process has loaded it. All addresses are that process's. */
#pragma once

#include <stdbool.h>

#include "symbols/maps.h"

struct image;

struct extent {
	uint64_t address;
	uint64_t size;
};

/* The mapping must be the file's first or an executable one. An image holds a descriptor. */
int image_open(struct image **out, pid_t pid, const struct mapping *mapping, struct error *err);

/* The same for the process's main program. */
int image_open_program(struct image **out, pid_t pid, const struct maps *maps, struct error *err);

/* Accepts NULL. */
void image_close(struct image *image);

/* Frees the image but for its file, which becomes the caller's. */
struct object *image_unwrap(struct image *image, uint64_t *bias);

/* Finds a function or variable that the image defines, in .dynsym and then in .symtab. */
bool image_symbol(struct image *image, const char *name, struct extent *symbol);

/* The index-th segment that has this PROT_ flag, .bss included. False after the last. */
bool image_segment(const struct image *image, int protection, size_t index, struct extent *segment);
