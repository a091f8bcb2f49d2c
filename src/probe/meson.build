sources += files(
  'area.c',
  'area_file.c',
  'gather.c',
  'guardian.c',
  'lock.c',
  'memory.c',
  'pause.c',
  'permission.c',
  'rehearsal.c',
  'seccomp.c',
  'thread_id.c',
  'tracee.c',
)
if host_machine.cpu_family() == 'x86_64'
  sources += files(
    'borrow.c',
    'resume.c',
    'volunteer.c',
    'way_home.c',
    'way_home_code.S',
  )
else
  sources += files('borrow_unsupported.c')
endif

# Each image is embedded by way of a generated file, so that a new one is embedded anew.
embed_template = files('stub_embed.S')
embed_command = [cc.cmd_array(), '-E', '-P', '@INPUT@', '-o', '@OUTPUT@']

stubs = {}
subdir('calls')
subdir('dpdk')
subdir('napi')
subdir('patch')
subdir('regions')

# Each stub is embedded as NAME_stub_image and NAME_stub_bytes.
foreach name, stub : stubs
  image = []
  defines = ['-DSTUB_IMAGE=' + name + '_stub_image', '-DSTUB_BYTES=' + name + '_stub_bytes']
  if host_machine.cpu_family() == 'x86_64' or stub.get('on_arm64', false)
    # It runs in other programs, so it is built the same way whatever whystall is.
    image = executable(
      'whystall-' + name,
      stub['sources'],
      include_directories: src_include,
      c_args: [
        '-fPIC',
        '-ffreestanding',
        '-fasynchronous-unwind-tables',
        '-fcf-protection=none',
        '-fdata-sections',
        '-fno-sanitize=all',
        '-fno-stack-protector',
        '-fomit-frame-pointer',
        '-fvisibility=hidden',
        '-mgeneral-regs-only',
        cc.get_supported_arguments('-mno-outline-atomics'),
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
        '-Wl,--eh-frame-hdr,--build-id=none,--entry=' + stub['entry'],
        stub.get('link_args', []),
        '-T' + meson.current_source_dir() / 'stub.ld',
      ],
      link_depends: 'stub.ld',
      override_options: ['b_sanitize=none', 'b_coverage=false', 'b_lto=false', 'optimization=2'],
    )
    defines += '-DSTUB_PATH="@0@"'.format(image.full_path())
  endif
  sources += custom_target(
    input: embed_template,
    output: name + '_stub.S',
    command: [embed_command, defines],
    depends: image,
  )
endforeach
