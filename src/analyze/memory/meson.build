sources += files(
  'memory.c',
  'meters.c',
  'nodes.c',
  'own.c',
  'peaks.c',
)
