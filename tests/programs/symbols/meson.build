# Without frame pointers, as distributions build. Tests strip, split and move copies of it.
executable(
  'shapes',
  'shapes.c',
  c_args: cc.get_supported_arguments(
    '-fomit-frame-pointer', '-fno-optimize-sibling-calls', '-fno-ipa-icf', '-fno-toplevel-reorder',
  ),
  link_args: '-Wl,--build-id',
  export_dynamic: true,
  dependencies: dependency('threads'),
  override_options: workload_options,
)
