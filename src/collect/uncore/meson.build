sources += files(
  'uncore.c',
)
