sources += files(
  'memory.c',
  'meters.c',
  'moment.c',
  'nodes.c',
  'own.c',
  'peaks.c',
)
