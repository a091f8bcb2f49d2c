# Static, for a host that has no libraries. That also puts its addresses apart from its offsets.
executable(
  'meet',
  'meet.c',
  link_args: ['-static', '-Wl,--build-id'],
  override_options: workload_options,
)
