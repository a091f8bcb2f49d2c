if not has_bpf
  subdir_done()
endif

traffic_bpf = custom_target(
  input: 'traffic.bpf.c',
  output: 'traffic.bpf.o.bin',
  depfile: 'traffic.bpf.d',
  command: bpf_compile,
)
traffic_image = custom_target(
  input: embed_template,
  output: 'traffic_bpf.S',
  command: [
    embed_command,
    ['-DSTUB_IMAGE=traffic_bpf_image', '-DSTUB_BYTES=traffic_bpf_bytes'],
    '-DSTUB_PATH="@0@"'.format(traffic_bpf.full_path()),
  ],
  depends: traffic_bpf,
)
executable(
  'traffic',
  ['consumer.c', 'rig.c', 'traffic.c', traffic_image],
  dependencies: libbpf,
  override_options: workload_options,
)
