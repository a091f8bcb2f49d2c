sources += files('features.c', 'file.c', 'order.c', 'perf_data.c', 'sample.c', 'stream.c', 'unwinding.c', 'world.c')
