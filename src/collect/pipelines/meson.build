sources += files(
  'inventory.c',
  'levels.c',
  'pages.c',
  'pipelines.c',
  'writers.c',
)
