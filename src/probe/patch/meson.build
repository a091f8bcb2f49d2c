is_x86_64 = host_machine.cpu_family() == 'x86_64'
zydis = cc.find_library(
  'Zydis',
  has_headers: 'Zydis/Zydis.h',
  required: is_x86_64 ? get_option('zydis') : false,
)
can_patch = is_x86_64 and zydis.found()

sources += files('names.c')
if can_patch
  libraries += zydis
  sources += files(
    'blocks.c',
    'body.c',
    'evacuate.c',
    'host.c',
    'instruction.c',
    'patcher.c',
    'plan_callee.c',
    'plan_function.c',
    'planner.c',
    'relocate.c',
    'slot.c',
    'vet.c',
  )
else
  sources += files('unavailable.c')
endif
