# The compiler does not report what .incbin reads. So base/embed.h includes an empty file that is
# touched whenever one of these changes.
embedded_stamp = custom_target(
  input: files('flame.css', 'flame.js'),
  output: 'embedded_stamp.h',
  command: ['touch', '@OUTPUT@'],
)
add_project_arguments(
  '-DWHYSTALL_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  language: 'c',
)
