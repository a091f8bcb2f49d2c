# Example alerts on `whystall top --prometheus`, scraped as the job "whystall".
# The exporter's own page, http://INSTANCE/, gives the findings in words.
groups:
  - name: whystall
    rules:
      - alert: NicDropsPackets
        expr: |
          rate(whystall_nic_port_dropped_packets_total{pid=""}[2m]) > 0
          or rate(whystall_nic_ring_dropped_packets_total{pid=""}[2m]) > 0
          or rate(whystall_nic_merged_dropped_packets_total{pid=""}[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.nic }} on {{ $labels.instance }} keeps dropping packets"

      - alert: DpdkPortDropsPackets
        expr: rate(whystall_dpdk_port_missed_packets_total[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} keeps dropping packets"

      - alert: DataplaneAtItsLimit
        expr: avg_over_time(whystall_verdict{limit!~"none|unknown|blocked"}[5m]) > 0.5
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is held back by: {{ $labels.limit }}"

      # The low end of the range, so that an uncertain load wakes nobody.
      - alert: PollerShortOfHeadroom
        expr: |
          avg_over_time(whystall_dpdk_poller_load_low_ratio[5m]) > 0.8
          or avg_over_time(whystall_napi_cpu_load_low_ratio[5m]) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A poller on {{ $labels.instance }} is at {{ $value | humanizePercentage }} load or more"

      - alert: MempoolRunningOut
        expr: |
          predict_linear(whystall_dpdk_mempool_free_objects[30m], 3600) < 0
          and whystall_dpdk_mempool_free_objects / whystall_dpdk_mempool_size_objects < 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mempool }} on {{ $labels.instance }} will be empty within an hour"

      - alert: DataplaneNotWatched
        expr: up{job="whystall"} == 0 or time() - whystall_refresh_time_seconds > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} gives no fresh figures: the dataplane or whystall is down"
