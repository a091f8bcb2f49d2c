sources += files(
  'check.c',
  'feed.c',
  'glance.c',
  'output.c',
  'parcels.c',
  'peak.c',
  'recorder.c',
  'session.c',
  'tail.c',
  'watch.c',
)
subdir('keep')
subdir('squeeze')
