sources += files(
  'cost.c',
  'plan.c',
  'sampler.c',
  'sleeper.c',
  'stacks.c',
  'tasks.c',
  'waits.c',
  'worker.c',
)
