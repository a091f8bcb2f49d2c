sources += files(
  'lspci.c',
  'stanza.c',
)
