# Each layer adds its own files and libraries. docs/architecture.md says which may use which.
sources = [embedded_stamp]
libraries = [dependency('threads'), cc.find_library('m')]
src_include = include_directories('.', '../include')

subdir('base')
subdir('glossary')
subdir('hardware')
subdir('recording')
subdir('symbols')
subdir('stacks')
subdir('probe')
subdir('collect')
subdir('import')
subdir('analyze')
subdir('verdict')
subdir('present')
subdir('remote')
subdir('live')
subdir('serve')
subdir('cli')

core = declare_dependency(
  link_with: static_library(
    'core',
    sources,
    include_directories: src_include,
    dependencies: libraries,
  ),
  include_directories: src_include,
  dependencies: libraries,
)
