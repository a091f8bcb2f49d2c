sources += files('code.c', 'stacks.c')
