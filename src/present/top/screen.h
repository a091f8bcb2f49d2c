/* The full-screen view of `top`, on standard output. All calls come from one thread. */
#pragma once

#include "verdict/verdict.h"

struct screen;

/* NULL if there is no terminal that can be drawn on, or this build cannot draw. */
struct screen *screen_open(void);

/* Both must last until the next are shown, or the screen is closed. */
void screen_show(struct screen *screen, const struct report *report, const struct verdict *verdict);

/* Follows keys and changes of size until fd is readable. Returns false if the user quits. */
bool screen_wait(struct screen *screen, int fd);

/* Leaves the terminal as it was. */
void screen_close(struct screen *screen);
