sources += files(
  'check.c',
  'feed.c',
  'glance.c',
  'output.c',
  'peak.c',
  'recorder.c',
  'tail.c',
  'watch.c',
)
subdir('squeeze')
