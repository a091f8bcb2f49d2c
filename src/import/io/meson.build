sources += files(
  'iio_columns.c',
  'iostat.c',
  'pcm_iio.c',
  'pcm_pcie.c',
  'sample.c',
)
