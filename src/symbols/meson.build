libraries += [
  dependency('libelf'),
  dependency('libdw'),
  dependency('liblzma'),
  cc.find_library('deflate', has_headers: 'libdeflate.h'),
  cc.find_library('iberty'),
  cc.find_library('dl', has_headers: 'elfutils/debuginfod.h'), # libdebuginfod is loaded on request
]
sources += files(
  'binary.c',
  'body.c',
  'bounds.c',
  'cursor.c',
  'debug_file.c',
  'debug_shelf.c',
  'debuginfod.c',
  'declared.c',
  'demangle.c',
  'found.c',
  'functions.c',
  'image.c',
  'imports.c',
  'inflate.c',
  'kernel.c',
  'lines.c',
  'loaded.c',
  'locate.c',
  'maps.c',
  'match.c',
  'module.c',
  'object.c',
  'past.c',
  'perf_map.c',
  'plt.c',
  'query.c',
  'query_explain.c',
  'ranges.c',
  'recover.c',
  'rule.c',
  'search.c',
  'space.c',
  'symbol_table.c',
  'symbols.c',
  'unwind.c',
  'variable.c',
)

is_x86_64 = host_machine.cpu_family() == 'x86_64'
zydis = cc.find_library(
  'Zydis',
  has_headers: 'Zydis/Zydis.h',
  required: is_x86_64 ? get_option('zydis') : false,
)
is_arm64 = host_machine.cpu_family() == 'aarch64'
capstone = cc.find_library(
  'capstone',
  has_headers: 'capstone/capstone.h',
  required: is_arm64 ? get_option('capstone') : false,
)
if is_x86_64 and zydis.found()
  libraries += zydis
  sources += files('disassemble_x86_64.c')
elif is_arm64 and capstone.found()
  libraries += capstone
  sources += files('disassemble_arm64.c')
else
  sources += files('disassemble_none.c')
endif
