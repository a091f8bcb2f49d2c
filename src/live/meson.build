sources += files(
  'check.c',
  'output.c',
  'peak.c',
  'recorder.c',
  'watch.c',
)
subdir('squeeze')
