sources += files(
  'output.c',
  'recorder.c',
  'watch.c',
)
