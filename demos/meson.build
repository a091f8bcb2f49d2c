demos = declare_dependency(
  sources: files(
    'cold_call.c',
    'hot_function.c',
    'lock_wait.c',
    'noisy_neighbour.c',
    'rare_work.c',
    'scenarios.c',
  ),
  include_directories: '.',
  link_args: cc.get_supported_link_arguments('-Wl,--export-dynamic-symbol=demo_*'),
)
