marked_options = {
  'include_directories': include_directories('../../../include'),
  'dependencies': dependency('threads'),
  'override_options': workload_options,
}

executable(
  'marked',
  'marked.c',
  link_with: shared_library('marked_part', 'marked_part.c', kwargs: marked_options),
  build_rpath: '$ORIGIN',
  kwargs: marked_options,
)
executable('planted', 'planted.c', kwargs: marked_options)
executable('loop', 'loop.c', kwargs: marked_options)
if add_languages('cpp', native: false, required: false)
  executable('throws', 'throws.cc', kwargs: marked_options)
endif
