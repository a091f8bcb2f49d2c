harnesses = declare_dependency(
  sources: files(
    'files.c',
    'importer.c',
    'input.c',
    'link.c',
    'metrics.c',
    'recording.c',
    'report.c',
    'request.c',
    'targets.c',
    'unwind.c',
    'values.c',
  ),
  dependencies: core,
  link_args: '-Wl,--wrap=tracefs_open,--wrap=pfm_encode',
)

# Not a target of Meson's kind, since that would take on the fuzzer's instrumentation.
specimen = custom_target(
  input: 'specimen.c',
  output: 'specimen.so',
  command: [
    cc.cmd_array(),
    ['-O2', '-g', '-fPIC', '-shared', '-nostdlib', '-fno-stack-protector'],
    '-Wl,--build-id,--entry=entry,-z,noseparate-code,-z,norelro,-z,max-page-size=16',
    ['@INPUT@', '-o', '@OUTPUT@'],
  ],
  build_by_default: true,
)

test(
  'fuzz',
  executable(
    'replay',
    'replay.c',
    dependencies: [harnesses, cmocka],
    link_args: '-Wl,--wrap=report_build',
  ),
  args: [meson.current_source_dir() / 'seeds', specimen],
  timeout: 300,
)

if cc.get_id() == 'clang'
  executable(
    'fuzz',
    'libfuzzer.c',
    'mutate.c',
    dependencies: harnesses,
    # The harnesses' own edges are of no interest, and libfuzzer.c names the others' counters.
    c_args: '-fno-sanitize=fuzzer-no-link',
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endif
