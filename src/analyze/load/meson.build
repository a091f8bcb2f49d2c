sources += files('cost.c', 'headroom.c', 'pollers.c')
