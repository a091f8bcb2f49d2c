sources += files('cpus.c', 'load.c', 'napi.c')
