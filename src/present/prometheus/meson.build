sources += files('exposition.c', 'subjects.c')
