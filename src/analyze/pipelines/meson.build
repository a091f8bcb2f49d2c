sources += files(
  'buffers.c',
  'pipelines.c',
  'stages.c',
  'trend.c',
  'users.c',
)
