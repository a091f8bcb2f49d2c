/* A build without ncurses prints plain lines everywhere. */
#include "present/top/screen.h"

struct screen *screen_open(void)
{
	return NULL;
}

void screen_show(struct screen *screen, const struct report *report, const struct verdict *verdict)
{
	(void)screen;
	(void)report;
	(void)verdict;
}

bool screen_wait(struct screen *screen, int fd)
{
	(void)screen;
	(void)fd;
	return false;
}

void screen_close(struct screen *screen)
{
	(void)screen;
}
