/*
 * What all the address spaces of one recording share: the modules, each read once and only when
 * it is sampled, and the unwinding rules. One thread at a time may use it and all made from it.
 */
#pragma once

struct symbols;

struct symbols *symbols_new(void);

/* Free its spaces and its kernel first. Accepts NULL. */
void symbols_free(struct symbols *symbols);
