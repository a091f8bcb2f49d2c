sources += files(
  'events.c',
)
