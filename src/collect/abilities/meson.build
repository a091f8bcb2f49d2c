sources += files(
  'abilities.c',
  'cores.c',
  'dry_run.c',
  'kernel.c',
  'loops.c',
  'platform.c',
  'self_test.c',
)
