sources += files(
  'cpu_rings.c',
  'decode.c',
  'drain.c',
  'event.c',
  'queue.c',
  'ring.c',
  'sites.c',
  'watch.c',
)
