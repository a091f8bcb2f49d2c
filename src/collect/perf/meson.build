sources += files('decode.c', 'drain.c', 'event.c', 'queue.c', 'ring.c', 'sites.c', 'watch.c')
