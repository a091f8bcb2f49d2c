sources += files(
  'audit.c',
  'links.c',
  'places.c',
)
