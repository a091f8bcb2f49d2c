sources += files(
  'glossary.c',
  'terms_memory.c',
  'terms_nic.c',
  'lookup.c',
  'terms_calls.c',
  'terms_counting.c',
  'terms_cpu.c',
  'terms_dpdk.c',
  'terms_napi.c',
  'terms_profile.c',
  'terms_sampled.c',
  'terms_verdict.c',
)
