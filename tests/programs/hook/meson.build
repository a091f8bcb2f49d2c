if not can_patch
  subdir_done()
endif

shared_module(
  'hook-stub',
  'stub.c',
  meson.project_source_root() / 'src/probe/patch/hook_entry.S',
  name_prefix: '',
  include_directories: src_include,
  c_args: ['-mgeneral-regs-only', '-fvisibility=hidden', '-fno-stack-protector'],
  link_args: ['-nostdlib', '-s', '-Wl,--entry=hook_entry'],
  override_options: workload_options,
)
executable('patch-driver', 'patch-driver.c', dependencies: core)

threads = dependency('threads')
foreach name, link_args : {'survive': [], 'survive_static': ['-static']}
  executable(
    name,
    'survive.c',
    'shapes.S',
    c_args: '-fexceptions',
    link_args: link_args,
    dependencies: [threads, cc.find_library('dl')],
    override_options: workload_options,
  )
endforeach
executable(
  'busy',
  'busy.c',
  'shapes.S',
  include_directories: include_directories('../../../include'),
  dependencies: threads,
  override_options: workload_options,
)
executable('empty', 'empty.c', override_options: workload_options)
executable(
  'names',
  'names.c',
  link_args: '-Wl,--build-id',
  dependencies: cc.find_library('m'),
  override_options: workload_options,
)
