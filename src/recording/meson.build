libraries += dependency('libzstd')
sources += files(
  'chunk.c',
  'code_draft.c',
  'dictionary_reader.c',
  'dictionary_writer.c',
  'excerpt.c',
  'in_memory.c',
  'index.c',
  'nic_names.c',
  'reader.c',
  'schema.c',
  'stack.c',
  'wire.c',
  'writer.c',
)
