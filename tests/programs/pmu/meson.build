shared_module(
  'scripted',
  files('count.c', 'intercept.c', 'locked.c', 'rules.c', 'samples.c', 'schedule.c', 'script.c'),
  name_prefix: '',
  gnu_symbol_visibility: 'hidden',
  dependencies: [dependency('threads'), preload],
  override_options: workload_options,
)
