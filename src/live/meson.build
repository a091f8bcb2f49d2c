sources += files(
  'check.c',
  'output.c',
  'recorder.c',
  'watch.c',
)
