sources += files(
  'io.c',
  'place.c',
  'probes.c',
)
