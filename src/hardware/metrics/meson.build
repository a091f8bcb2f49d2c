libraries += dependency('jansson')
sources += files(
  'amd.c',
  'arm.c',
  'catalog.c',
  'evaluate.c',
  'expression.c',
  'files.c',
  'intel.c',
  'linux.c',
  'load.c',
  'meanings.c',
  'models.c',
  'names.c',
  'perfmon.c',
  'rewrite.c',
  'spelling.c',
  'vendor_events.c',
)
