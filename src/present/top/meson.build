ncurses = dependency('ncursesw', required: get_option('ncurses'))
libraries += ncurses
sources += files('frame.c', ncurses.found() ? 'screen.c' : 'no_screen.c')
