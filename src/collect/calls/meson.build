sources += files(
  'timebase.c',
  'timed.c',
)
