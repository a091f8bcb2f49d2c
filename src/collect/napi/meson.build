sources += files(
  'cpu_times.c',
  'napi.c',
  'polls.c',
  'programs.c',
  'socket_owners.c',
  'sockets.c',
  'traced.c',
)
