# At fixed addresses, so that a script for the PMU can name its code and data.
executable(
  'spots',
  'spots.c',
  link_args: '-no-pie',
  dependencies: dependency('threads'),
  override_options: workload_options,
)
