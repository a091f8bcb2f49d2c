sources += files(
  'counters.c',
  'coverage.c',
  'culprits.c',
  'history.c',
  'kernel.c',
  'neighbours.c',
  'places.c',
  'signs.c',
  'taps.c',
  'thrift.c',
  'throttle.c',
  'tracefs.c',
  'views.c',
)
libraries += [dependency('libseccomp'), dependency('libtraceevent', include_type: 'system')]
