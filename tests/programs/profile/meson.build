shared_module('plugin', 'plugin.c', name_prefix: '', override_options: workload_options)

foreach name : ['busy', 'churn', 'crowd', 'deny_perf', 'swarm', 'waiter']
  executable(
    name,
    name + '.c',
    dependencies: [dependency('threads'), cc.find_library('dl')],
    override_options: workload_options,
  )
endforeach

executable(
  'busy_with_frame_pointers',
  'busy.c',
  c_args: '-fno-omit-frame-pointer',
  dependencies: [dependency('threads'), cc.find_library('dl')],
  override_options: workload_options,
)

executable(
  'waiter_with_frame_pointers',
  'waiter.c',
  c_args: '-fno-omit-frame-pointer',
  dependencies: dependency('threads'),
  override_options: workload_options,
)
