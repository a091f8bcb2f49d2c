sources += files(
  'check.c',
  'glance.c',
  'output.c',
  'peak.c',
  'recorder.c',
  'watch.c',
)
subdir('squeeze')
