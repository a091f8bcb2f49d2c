project(
  'whystall',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DWHYSTALL_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)
add_project_arguments(
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wvla', '-Wformat-security'),
  language: 'c',
)

subdir('web')
subdir('src')
subdir('demos')
whystall = executable('whystall', cli_sources, dependencies: [core, demos], install: true)
subdir('packaging')

if get_option('tests')
  subdir('tests')
endif
