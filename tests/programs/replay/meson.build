shared_module(
  'replay',
  files('intercept.c', 'kernel.c', '../../../src/collect/perf/decode.c'),
  name_prefix: '',
  gnu_symbol_visibility: 'hidden',
  include_directories: src_include,
  dependencies: preload,
  override_options: workload_options,
)
