datadir = get_option('datadir')
docdir = datadir / 'doc' / 'whystall'
python = [find_program('python3', native: true), '-B']

install_headers('../include/whystall.h')
install_data('../LICENSE', '../README.md', install_dir: docdir)
install_subdir('../docs', install_dir: docdir)
install_data('alerts.yml', install_dir: docdir / 'examples')
install_data('whystall-prometheus@.service', install_dir: 'lib/systemd/system')
install_data(
  'completion.bash',
  rename: 'whystall',
  install_dir: datadir / 'bash-completion' / 'completions',
)
install_data('completion.zsh', rename: '_whystall', install_dir: datadir / 'zsh' / 'site-functions')

custom_target(
  'manual',
  input: whystall,
  output: 'man1',
  command: [python, files('manual.py'), '@INPUT@', meson.project_version(), '@OUTPUT@'],
  depend_files: 'tables.py',
  install: true,
  install_dir: get_option('mandir'),
)

run_target(
  'tarball',
  command: [python, files('tarball.py'), '@BUILD_ROOT@', '@BUILD_ROOT@'],
  depends: whystall,
)
