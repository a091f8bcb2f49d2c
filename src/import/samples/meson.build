sources += files('folded.c', 'script.c', 'script_line.c', 'set.c')
