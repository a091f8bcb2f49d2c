sources += files(
  'amd.c',
  'arm.c',
  'catalog.c',
  'evaluate.c',
  'expression.c',
  'intel.c',
  'load.c',
  'meanings.c',
  'models.c',
  'names.c',
  'spelling.c',
)
