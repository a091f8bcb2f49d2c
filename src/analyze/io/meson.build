sources += files(
  'devices.c',
  'io.c',
  'match.c',
  'meters.c',
)
