sources += files(
  'flame.c',
  'json.c',
  'page.c',
  'text.c',
)
