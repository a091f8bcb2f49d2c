sources += files(
  'frequency.c',
  'sockets.c',
  'uncore.c',
)
