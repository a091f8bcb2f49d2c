libraries += cc.find_library('pfm', has_headers: 'perfmon/pfmlib_perf_event.h')
sources += files(
  'group.c',
  'pfm.c',
  'pmu.c',
  'resolve.c',
  'spec.c',
)
