sources += files(
  'copy.c',
  'keeper.c',
  'triggers.c',
)
