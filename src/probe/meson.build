sources += files(
  'area.c',
  'area_file.c',
  'guardian.c',
  'memory.c',
  'permission.c',
  'seccomp.c',
)
if host_machine.cpu_family() == 'x86_64'
  sources += files(
    'borrow.c',
    'resume.c',
    'tracee.c',
    'volunteer.c',
    'way_home.c',
    'way_home_code.S',
  )
else
  sources += files('borrow_unsupported.c')
endif

subdir('dpdk')
