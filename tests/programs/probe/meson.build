if host_machine.cpu_family() != 'x86_64'
  subdir_done()
endif

victim_sources = ['victim.c', 'victim_round.S']
executable(
  'victim',
  victim_sources,
  dependencies: dependency('threads'),
  override_options: workload_options,
)
executable(
  'victim_static',
  victim_sources,
  dependencies: dependency('threads'),
  link_args: ['-static', '-s'],
  override_options: workload_options,
)
executable(
  'victim_32',
  'victim_32.S',
  c_args: '-m32',
  link_args: ['-m32', '-nostdlib', '-static'],
  override_options: workload_options,
)
executable('sandbox', 'sandbox.c', override_options: workload_options)
foreach name, dependencies : {'exec_on_signal': [], 'halt': preload}
  shared_module(
    name,
    name + '.c',
    name_prefix: '',
    dependencies: dependencies,
    override_options: workload_options,
  )
endforeach

shared_module(
  'stub',
  'stub.c',
  name_prefix: '',
  include_directories: src_include,
  link_args: ['-nostdlib', '-Wl,--entry=count_call'],
  override_options: workload_options,
)
executable(
  'injector',
  'injector.c',
  dependencies: core,
  link_args: '-Wl,--wrap=ptrace,--wrap=pwrite64',
)
