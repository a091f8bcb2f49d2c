sources += files(
  'cost.c',
  'lookout.c',
  'plan.c',
  'sampler.c',
  'sleeper.c',
  'stacks.c',
  'tasks.c',
  'waits.c',
  'worker.c',
)
