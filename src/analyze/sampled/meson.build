sources += files(
  'annotate.c',
  'code.c',
  'events.c',
  'figures.c',
  'lookup.c',
  'replay.c',
  'sharing.c',
)
