can_patch = is_x86_64 and zydis.found()

sources += files('names.c')
if can_patch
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
