made_up = declare_dependency(
  link_with: static_library('made_up', 'crowd.c', 'forwarder.c', dependencies: core),
  include_directories: '.',
  dependencies: core,
)
executable('write-crowd', 'write-crowd.c', dependencies: made_up)
executable('write-forwarder', 'write-forwarder.c', dependencies: made_up)
