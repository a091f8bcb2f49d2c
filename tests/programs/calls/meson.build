if host_machine.cpu_family() != 'x86_64'
  subdir_done()
endif

shared_module('plugin', 'plugin.c', name_prefix: '', override_options: workload_options)
executable('scripted_pmu', 'scripted_pmu.c', override_options: workload_options)

linkings = {
  'timed': [],
  'timed_static': ['-static'],
  'timed_without_relro': ['-Wl,-z,norelro'],
}
foreach name, link_args : linkings
  executable(
    name,
    'timed.c',
    c_args: name == 'timed_static' ? '-DSTATIC' : [],
    link_args: link_args,
    dependencies: [dependency('threads'), cc.find_library('dl')],
    override_options: workload_options,
  )
endforeach
