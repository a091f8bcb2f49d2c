shared_module(
  'driver',
  'driver.c',
  name_prefix: '',
  override_options: workload_options,
)
