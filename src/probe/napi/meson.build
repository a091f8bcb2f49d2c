libbpf = dependency('libbpf', version: '>= 1.0', required: get_option('bpf'))
clang = find_program('clang', native: true, required: get_option('bpf'))
has_bpf = libbpf.found() and clang.found()
if not has_bpf
  sources += files('unavailable.c')
  subdir_done()
endif

# BPF is the same for every processor. Its target has no system folder for <asm/types.h>.
bpf_include = libbpf.get_variable(pkgconfig: 'includedir')
triplet = host_machine.cpu_family() + '-linux-gnu'
bpf_compile = [
  [clang, '-target', 'bpf', '-O2', '-g', '-Wall', '-Wno-unused-function'],
  get_option('werror') ? '-Werror' : [],
  ['-idirafter', bpf_include, '-idirafter', bpf_include / triplet],
  ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
]
foreach name : ['napi', 'delay']
  object = custom_target(
    input: name + '.bpf.c',
    output: name + '.bpf.o.bin',
    depfile: name + '.bpf.d',
    command: bpf_compile,
  )
  sources += custom_target(
    input: embed_template,
    output: name + '_bpf.S',
    command: [
      embed_command,
      ['-DSTUB_IMAGE=' + name + '_bpf_image', '-DSTUB_BYTES=' + name + '_bpf_bytes'],
      '-DSTUB_PATH="@0@"'.format(object.full_path()),
    ],
    depends: object,
  )
endforeach
sources += files('delay.c', 'probe.c')
libraries += libbpf
