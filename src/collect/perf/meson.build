sources += files(
  'cpu_rings.c',
  'decode.c',
  'descriptors.c',
  'drain.c',
  'event.c',
  'extra.c',
  'queue.c',
  'ring.c',
  'sites.c',
  'thread_rings.c',
  'watch.c',
)
