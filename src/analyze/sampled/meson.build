sources += files(
  'annotate.c',
  'code.c',
  'events.c',
  'figures.c',
  'lookup.c',
  'sharing.c',
)
