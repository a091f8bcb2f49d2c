dpdk = dependency('libdpdk', required: false, include_type: 'system')

if dpdk.found() and host_machine.cpu_family() == 'x86_64'
  forward_objects = static_library(
    'forward',
    'compare.c',
    'forward.c',
    'nic.c',
    'pollers.c',
    'routes.c',
    dependencies: dpdk.partial_dependency(compile_args: true),
    c_args: '-DALLOW_EXPERIMENTAL_API',
    override_options: workload_options,
  ).extract_all_objects(recursive: false)

  executable(
    'forward',
    objects: forward_objects,
    dependencies: [dpdk, dependency('threads')],
    override_options: workload_options,
  )

  executable('stages', 'stages.c', dependencies: dpdk, override_options: workload_options)
  executable('thief', 'thief.c', override_options: workload_options)

  shared_module(
    'wire',
    'wire.c',
    name_prefix: '',
    dependencies: [dpdk, cc.find_library('m')],
    override_options: workload_options,
  )

  executable(
    'pipeline',
    'pipeline.c',
    link_args: ['-s', '-Wl,--export-dynamic-symbol=inspect_packets'],
    dependencies: [dpdk, cc.find_library('rte_net_ring'), dependency('threads')],
    override_options: workload_options,
  )

  executable(
    'events',
    'events.c',
    c_args: '-DALLOW_EXPERIMENTAL_API',
    link_args: '-s',
    dependencies: [dpdk, dependency('threads')],
    override_options: workload_options,
  )

  # pkg-config would link every driver, which takes far longer than these few.
  dpdk_archives = []
  foreach name : [
    'net_null', 'bus_vdev', 'mempool_ring', 'ethdev', 'meter', 'net', 'mbuf', 'mempool', 'ring',
    'eal', 'telemetry', 'kvargs',
  ]
    dpdk_archives += '-l:librte_@0@.a'.format(name)
  endforeach
  static_dependencies = [
    dependency('threads'),
    dependency('libbsd'),
    cc.find_library('numa'),
    cc.find_library('m'),
  ]
  executable(
    'forward-static',
    objects: forward_objects,
    link_args: ['-s', '-Wl,--whole-archive', dpdk_archives, '-Wl,--no-whole-archive'],
    dependencies: static_dependencies,
    override_options: workload_options,
  )

  foreach name : ['event_dsw', 'eventdev', 'cryptodev', 'hash', 'rcu', 'timer']
    dpdk_archives += '-l:librte_@0@.a'.format(name)
  endforeach
  executable(
    'events-static',
    'events.c',
    c_args: '-DALLOW_EXPERIMENTAL_API',
    link_args: ['-s', '-Wl,--whole-archive', dpdk_archives, '-Wl,--no-whole-archive'],
    dependencies: [dpdk.partial_dependency(compile_args: true), static_dependencies],
    override_options: workload_options,
  )
endif

foreach name, defines : {
  '19.11': '-DRELEASE=1911',
  '20.11': '-DRELEASE=2011',
  '23.11': '-DRELEASE=2311',
  '26.07': '-DRELEASE=2607',
  'unknown': '-DRELEASE=9999',
  'no-callbacks': ['-DRELEASE=2311', '-DNO_CALLBACKS'],
}
  executable(
    'mock-' + name,
    'mock.c',
    c_args: defines,
    link_args: ['-static', '-s'],
    override_options: workload_options,
  )
endforeach
