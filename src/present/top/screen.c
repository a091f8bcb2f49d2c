#include "present/top/screen.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "present/text.h"
#include "present/top/frame.h"

#define LEAST_COLUMNS 40
#define FOOTER_ROWS 1
/* A change of size just before poll() does not interrupt it. */
#define RESIZE_CHECK_MS 500
#define CONTROL(letter) ((letter) - 'A' + 1)

struct screen {
	SCREEN *curses;
	bool has_keys;
	attr_t styles[STYLE_COUNT];

	const struct report *report;
	const struct verdict *verdict;
	bool shows_report;
	long first_line;
};

/* The first that fits is shown, or else the last, which then scrolls. */
static const struct frame_layout layouts[] = {
	{ 128, false }, { 32, false }, { 16, false }, { 8, false }, { 5, false },
	{ 8, true },	{ 5, true },   { 4, true },   { 3, true },  { 2, true },
};

static long body_rows(void)
{
	return MAX(LINES - FOOTER_ROWS, 1);
}

static long count_lines(const char *text)
{
	long count = 0;

	for (; (text = strchr(text, '\n')); text++)
		count++;
	return count;
}

/* With no layout, the whole report. The caller frees it. */
static char *compose(const struct screen *screen, const struct frame_layout *layout)
{
	char *text = NULL;
	size_t size;
	struct terminal terminal = { .out = alloc_check(open_memstream(&text, &size)),
				     .columns = MAX(COLS, LEAST_COLUMNS),
				     .marks_styles = true };

	if (!screen->report)
		fputs("whystall is taking its first look.\n", terminal.out);
	else if (layout)
		frame_write(&terminal, screen->report, screen->verdict, *layout);
	else
		text_report_draw(&terminal, screen->report, screen->verdict, DETAIL_FULL);
	fclose(terminal.out);
	return alloc_check(text);
}

static char *compose_to_fit(const struct screen *screen)
{
	if (screen->shows_report)
		return compose(screen, NULL);
	for (size_t i = 0;; i++) {
		char *text = compose(screen, &layouts[i]);

		if (count_lines(text) <= body_rows() || i + 1 == LENGTH(layouts))
			return text;
		free(text);
	}
}

/* A row outside the body draws nothing, but still sets the style of the lines after it. */
static void draw_line(const struct screen *screen, long row, char *line)
{
	bool is_visible = row >= 0 && row < body_rows();
	size_t room = is_visible ? COLS : 0;
	bool is_cut = false;

	if (is_visible)
		move((int)row, 0);
	while (*line) {
		char *end = line;

		while (*end && !is_style_mark(*end))
			end++;

		char mark = *end;

		*end = '\0';
		if (room)
			addnstr(line, (int)text_fit(line, room));
		is_cut |= text_columns(line) > room;
		room -= MIN(room, text_columns(line));
		if (mark)
			attrset(screen->styles[style_of_mark(mark)]);
		line = end + (mark != '\0');
	}
	/* Or half a figure would pass for a whole one. */
	if (is_visible && is_cut)
		mvaddch((int)row, COLS - 1, '>');
}

static void draw_footer(const struct screen *screen, long line_count)
{
	char place[96] = "", text[160];

	if (line_count > body_rows())
		snprintf(place, sizeof(place), "   arrows: %ld-%ld of %ld", screen->first_line + 1,
			 screen->first_line + body_rows(), line_count);
	snprintf(text, sizeof(text), " q quit   r %s%s",
		 screen->shows_report ? "overview" : "whole report", place);
	attrset(A_REVERSE);
	mvhline(LINES - 1, 0, ' ' | A_REVERSE, COLS);
	mvaddnstr(LINES - 1, 0, text, COLS);
	attrset(A_NORMAL);
}

static void draw(struct screen *screen)
{
	char *text = compose_to_fit(screen), *rest = text;
	long count = count_lines(text);

	screen->first_line = MAX(MIN(screen->first_line, count - body_rows()), 0);
	erase();
	for (long i = 0; i < count; i++)
		draw_line(screen, i - screen->first_line, strsep(&rest, "\n"));
	if (LINES > FOOTER_ROWS)
		draw_footer(screen, count);
	refresh();
	free(text);
}

/* Returns false to quit. */
static bool take_key(struct screen *screen, int key)
{
	switch (key) {
	case 'q':
	case 'Q':
		return false;
	case 'r':
		screen->shows_report = !screen->shows_report;
		screen->first_line = 0;
		break;
	case KEY_DOWN:
	case 'j':
		screen->first_line++;
		break;
	case KEY_UP:
	case 'k':
		screen->first_line--;
		break;
	case KEY_NPAGE:
	case ' ':
		screen->first_line += body_rows();
		break;
	case KEY_PPAGE:
		screen->first_line -= body_rows();
		break;
	case CONTROL('L'):
		clearok(stdscr, true);
		break;
	default:
		break;
	}
	return true;
}

bool screen_wait(struct screen *screen, int fd)
{
	struct pollfd fds[] = { { fd, POLLIN, 0 },
				{ screen->has_keys ? STDIN_FILENO : -1, POLLIN, 0 } };

	while (!fds[0].revents) {
		bool has_changed = false;

		poll(fds, LENGTH(fds), RESIZE_CHECK_MS);
		if (fds[1].revents & ~POLLIN)
			return false;
		for (int key; screen->has_keys && (key = getch()) != ERR; has_changed = true)
			if (!take_key(screen, key))
				return false;
		if (has_changed)
			draw(screen);
	}
	return true;
}

void screen_show(struct screen *screen, const struct report *report, const struct verdict *verdict)
{
	screen->report = report;
	screen->verdict = verdict;
	draw(screen);
}

static void choose_styles(attr_t *styles)
{
	static const short colours[STYLE_COUNT] = {
		[STYLE_GOOD] = COLOR_GREEN, [STYLE_WARNING] = COLOR_YELLOW, [STYLE_BAD] = COLOR_RED
	};
	bool has_colour =
		terminal_has_colour(stdout) && start_color() == OK && use_default_colors() == OK;

	for (int style = STYLE_BOLD; style < STYLE_COUNT; style++) {
		styles[style] = style == STYLE_DIM ? A_DIM : A_BOLD;
		if (has_colour && colours[style] &&
		    init_pair((short)style, colours[style], -1) == OK)
			styles[style] |= COLOR_PAIR(style);
	}
}

struct screen *screen_open(void)
{
	if (!isatty(STDOUT_FILENO))
		return NULL;

	struct screen *screen = alloc_zeroed(1, sizeof(*screen));

	screen->curses = newterm(NULL, stdout, stdin);
	if (!screen->curses || !tigetstr("cup")) {
		screen_close(screen);
		return NULL;
	}
	screen->has_keys = isatty(STDIN_FILENO);
	choose_styles(screen->styles);
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	curs_set(0);
	draw(screen);
	return screen;
}

void screen_close(struct screen *screen)
{
	if (screen->curses) {
		endwin();
		delscreen(screen->curses);
	}
	free(screen);
}
