sources += files('cost.c', 'headroom.c', 'move.c', 'pollers.c', 'receivers.c')
