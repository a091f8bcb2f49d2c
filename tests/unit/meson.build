cmocka = dependency('cmocka')

unit_tests = [
  'any_recording',
  'base',
  'calls',
  'containers',
  'diff',
  'dpdk',
  'event_table',
  'export',
  'exposition',
  'histograms',
  'recording',
  'slow_calls',
  'squeeze',
  'verdict',
  'cause',
  'gaps',
  'keeper',
  'kernel',
  'limits',
  'load',
  'names',
  'napi',
  'memory',
  'loops',
  'metrics',
  'nic',
  'offset',
  'io',
  'hostile',
  'peak',
  'perf',
  'pipelines',
  'rings',
  'phases',
  'planner',
  'sampled',
  'sampler',
  'scaling',
  'serve',
  'probe',
  'symbols',
  'symbols_files',
  'tail',
  'target',
  'unwind',
  'uprobes',
  'regions',
]
if can_patch
  unit_tests += 'patch'
endif

foreach name : ['summaries', 'ranges']
  test(
    name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [made_up, cmocka]),
    priority: 1,
    timeout: 300,
  )
endforeach

foreach name : unit_tests
  test(
    name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [core, cmocka]),
    env: {'WHYSTALL_BUILD': meson.project_build_root()},
    timeout: 300,
  )
endforeach
