executable(
  'phases',
  'phases.c',
  dependencies: dependency('threads'),
  override_options: workload_options,
)
