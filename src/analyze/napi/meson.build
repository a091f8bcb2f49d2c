sources += files('cpus.c', 'load.c', 'names.c', 'napi.c', 'xdp.c')
