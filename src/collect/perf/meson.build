sources += files(
  'cpu_rings.c',
  'decode.c',
  'drain.c',
  'event.c',
  'extra.c',
  'queue.c',
  'ring.c',
  'sites.c',
  'watch.c',
)
