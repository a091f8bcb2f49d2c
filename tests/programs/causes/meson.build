executable(
  'plant',
  'plant.c',
  link_args: '-Wl,-z,now',
  dependencies: dependency('threads'),
  override_options: workload_options,
)
