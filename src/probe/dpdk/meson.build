sources += files(
  'cost.c',
  'find.c',
  'layout.c',
  'probe.c',
  'sides.c',
)

if host_machine.cpu_family() == 'x86_64'
  # It runs in other programs, so it is built the same way whatever whystall is.
  dpdk_stub = executable(
    'whystall-dpdk',
    'stub/calls.c',
    'stub/counters.c',
    'stub/entries.S',
    'stub/handover.c',
    'stub/timing.c',
    include_directories: src_include,
    c_args: [
      '-fPIE',
      '-ffreestanding',
      '-fasynchronous-unwind-tables',
      '-fcf-protection=none',
      '-fno-stack-protector',
      '-fomit-frame-pointer',
      '-mgeneral-regs-only',
      # Skylake decodes a jump afresh each time if it touches a 32-byte boundary.
      cc.first_supported_argument(
        '-mbranches-within-32B-boundaries',
        '-Wa,-mbranches-within-32B-boundaries',
      ),
    ],
    link_args: [
      '-nostdlib',
      '-static',
      '-no-pie',
      '-Wl,--eh-frame-hdr,--build-id=none',
      '-T' + meson.current_source_dir() / 'stub/stub.ld',
    ],
    link_depends: 'stub/stub.ld',
    override_options: ['b_sanitize=none', 'b_coverage=false', 'b_lto=false', 'optimization=2'],
  )
  # By way of a generated file, so that a new stub is embedded anew.
  sources += custom_target(
    input: 'embed.S',
    output: 'dpdk_stub.S',
    command: [
      cc.cmd_array(), '-E', '-P', '-DSTUB_PATH="@0@"'.format(dpdk_stub.full_path()),
      '@INPUT@', '-o', '@OUTPUT@',
    ],
    depends: dpdk_stub,
  )
else
  sources += files('embed.S')
endif
