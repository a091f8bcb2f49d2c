if can_patch
  executable(
    'scribbler',
    'scribbler.c',
    include_directories: src_include,
    override_options: workload_options,
  )
endif
