# For `promtool test rules`. In each test instance "bad" must alert, and "good" must not.
rule_files: [../../packaging/alerts.yml]
tests:
  - interval: 30s
    input_series:
      - {series: 'whystall_nic_ring_dropped_packets_total{instance="bad",nic="eth0"}', values: 0+9x20}
      - {series: 'whystall_nic_ring_dropped_packets_total{instance="good",nic="eth0"}', values: 0x12 9x8}
      - {series: 'whystall_dpdk_port_missed_packets_total{instance="bad",device="d"}', values: 0+9x20}
      - {series: 'whystall_dpdk_port_missed_packets_total{instance="good",device="d"}', values: 9x20}
    alert_rule_test:
      - alertname: DpdkPortDropsPackets
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, device: d}
            exp_annotations: {summary: d on bad keeps dropping packets}
      - alertname: NicDropsPackets
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, nic: eth0}
            exp_annotations: {summary: eth0 on bad keeps dropping packets}

  - interval: 30s
    input_series:
      - {series: 'whystall_verdict{instance="bad",limit="pcie"}', values: 1 1 0 1 1 1 0 1 1 1 1}
      - {series: 'whystall_verdict{instance="good",limit="none"}', values: 1 1 0 1 1 1 0 1 1 1 1}
      - {series: 'whystall_verdict{instance="good",limit="cpu"}', values: 0 0 1 0 0 0 1 0 0 0 0}
    alert_rule_test:
      - alertname: DataplaneAtItsLimit
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, limit: pcie}
            exp_annotations: {summary: "bad is held back by: pcie"}

  - interval: 1m
    input_series:
      - {series: 'whystall_dpdk_poller_load_low_ratio{instance="bad"}', values: 0.875x15}
      - {series: 'whystall_napi_cpu_load_low_ratio{instance="good"}', values: 0.7x15}
    alert_rule_test:
      - alertname: PollerShortOfHeadroom
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: A poller on bad is at 87.5% load or more}

  - interval: 1m
    input_series:
      - {series: 'whystall_dpdk_mempool_free_objects{instance="bad",mempool="p"}', values: 2000-30x40}
      - {series: 'whystall_dpdk_mempool_size_objects{instance="bad",mempool="p"}', values: 4096x40}
      - {series: 'whystall_dpdk_mempool_free_objects{instance="good",mempool="p"}', values: 500x40}
      - {series: 'whystall_dpdk_mempool_size_objects{instance="good",mempool="p"}', values: 4096x40}
    alert_rule_test:
      - alertname: MempoolRunningOut
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, mempool: p}
            exp_annotations: {summary: p on bad will be empty within an hour}

  - interval: 1m
    input_series:
      - {series: 'up{job="whystall",instance="bad"}', values: 1 0x15}
      - {series: 'whystall_refresh_time_seconds{instance="stuck"}', values: 0x15}
      - {series: 'up{job="whystall",instance="good"}', values: 1x10 0 0 1 1}
      - {series: 'whystall_refresh_time_seconds{instance="good"}', values: 0+60x15}
    alert_rule_test:
      - alertname: DataplaneNotWatched
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: whystall, instance: bad}
            exp_annotations: {summary: "bad gives no fresh figures: the dataplane or whystall is down"}
          - exp_labels: {severity: warning, instance: stuck}
            exp_annotations: {summary: "stuck gives no fresh figures: the dataplane or whystall is down"}
