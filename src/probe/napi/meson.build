libbpf = dependency('libbpf', version: '>= 1.0', required: get_option('bpf'))
clang = find_program('clang', native: true, required: get_option('bpf'))
has_bpf = libbpf.found() and clang.found()
if not has_bpf
  sources += files('unavailable.c')
  subdir_done()
endif

# BPF is the same for every processor. Its target has no system folder for <asm/types.h>.
bpf_include = libbpf.get_variable(pkgconfig: 'includedir')
triplet = run_command(cc.cmd_array(), '-dumpmachine', check: true).stdout().strip()
bpf_compile = [
  [clang, '-target', 'bpf', '-O2', '-g', '-Wall', '-Wno-unused-function'],
  get_option('werror') ? '-Werror' : [],
  ['-idirafter', bpf_include, '-idirafter', bpf_include / triplet],
  ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
]
napi_bpf = custom_target(
  input: 'napi.bpf.c',
  output: 'napi.bpf.o.bin',
  depfile: 'napi.bpf.d',
  command: bpf_compile,
)
sources += custom_target(
  input: embed_template,
  output: 'napi_bpf.S',
  command: [
    embed_command,
    ['-DSTUB_IMAGE=napi_bpf_image', '-DSTUB_BYTES=napi_bpf_bytes'],
    '-DSTUB_PATH="@0@"'.format(napi_bpf.full_path()),
  ],
  depends: napi_bpf,
)
sources += files('probe.c')
libraries += libbpf
