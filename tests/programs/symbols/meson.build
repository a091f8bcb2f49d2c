# Without frame pointers, as distributions build. Tests strip, split and move copies of it.
executable(
  'shapes',
  'shapes.c',
  c_args: ['-fomit-frame-pointer', '-fno-optimize-sibling-calls'],
  link_args: '-Wl,--build-id',
  export_dynamic: true, # symbols that nameless code could wrongly be put down to
  dependencies: dependency('threads'),
  override_options: workload_options,
)
