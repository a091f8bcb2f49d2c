sources += files()

subdir('dpdk')
subdir('sampler')
