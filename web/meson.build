# The report page's styles, in order, and its modules.
page_files = [
  'page/tokens.css',
  'page/shell.css',
  'page/widgets/widgets.css',
  'page/widgets/chart.css',
  'page/timeline/timeline.css',

  'page/app.js',
  'page/data.js',
  'page/dom.js',
  'page/format.js',
  'page/header.js',
  'page/hosts.js',
  'page/offline.js',
  'page/samples.js',
  'page/series.js',
  'page/state.js',
  'page/tabs.js',
  'page/view.js',
  'page/timeline/gestures.js',
  'page/timeline/plot.js',
  'page/timeline/rows.js',
  'page/timeline/ruler.js',
  'page/timeline/timeline.js',
  'page/widgets/axes.js',
  'page/widgets/card.js',
  'page/widgets/chart.js',
  'page/widgets/controls.js',
  'page/widgets/histogram.js',
  'page/widgets/over_time.js',
  'page/widgets/table.js',
  'page/widgets/term.js',
  'page/widgets/tooltip.js',

  # The Summary tab.
  'page/summary/summary.css',
  'page/summary/columns.js',
  'page/summary/dpdk.js',
  'page/summary/evidence.js',
  'page/summary/hardware.js',
  'page/summary/kernel.js',
  'page/summary/path.js',
  'page/summary/program.js',
  'page/summary/run.js',
  'page/summary/summary.js',
  'page/summary/verdict.js',

  # The Bottom-up tab.
  'page/bottom_up/bottom_up.css',
  'page/bottom_up/bottom_up.js',
  'page/bottom_up/calls.js',
  'page/bottom_up/code.js',
  'page/bottom_up/flame.js',
  'page/bottom_up/functions.js',
  'page/bottom_up/profile_graph.js',

  # The Platform tab.
  'page/platform/platform.css',
  'page/platform/memory.js',
  'page/platform/pcie.js',
  'page/platform/platform.js',
  'page/platform/topology.js',

  # The Slow calls tab.
  'page/slow_calls/slow_calls.css',
  'page/slow_calls/durations.js',
  'page/slow_calls/outliers.js',
  'page/slow_calls/slow_calls.js',

  # Comparisons and scaling.
  'page/compare/compare.css',
  'page/compare/changes.js',
  'page/compare/comparison.js',
  'page/compare/flame.js',
  'page/compare/scaling.js',

  # The served page.
  'page/served/served.css',
  'page/served/folder.js',
  'page/served/form.js',
  'page/served/frame.js',
  'page/served/job.js',
  'page/served/order.js',
  'page/served/picker.js',
  'page/served/recording.js',
  'page/served/served.js',
  'page/served/server.js',
  'page/served/source.js',
  'page/served/words.js',
]

page_list = ''
foreach path : page_files
  page_list += ' X(web_@0@, "@1@")'.format(path.underscorify(), path)
endforeach
configure_file(output: 'page_files.h', configuration: {'PAGE_FILES(X)': page_list})

# The compiler does not report what .incbin reads. So base/embed.h includes an empty file that is
# touched whenever one of these changes.
embedded_stamp = custom_target(
  input: files('flame.css', 'flame.js', page_files, '../src/remote/deploy.sh'),
  output: 'embedded_stamp.h',
  command: ['touch', '@OUTPUT@'],
)
add_project_arguments(
  '-DWHYSTALL_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  language: 'c',
)
