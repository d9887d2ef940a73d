# promtool test rules ibkit.rules_test.yml
rule_files: [ibkit.rules.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="infiniband",instance="a"}', values: 1x5 0x20 }
      - { series: 'infiniband_sweep_error_info{instance="a",kind="port_down"}', values: 1x20 }
    alert_rule_test:
      - eval_time: 5m
        alertname: InfinibandExporterDown
        exp_alerts: []
      - eval_time: 15m
        alertname: InfinibandExporterDown
        exp_alerts:
          - exp_labels: { instance: a, job: infiniband, severity: critical }
            exp_annotations:
              summary: 'a does not answer, so nothing watches its fabric'
      - eval_time: 10m
        alertname: InfinibandSweepFailing
        exp_alerts:
          - exp_labels: { instance: a, kind: port_down, severity: critical }
            exp_annotations:
              summary: 'a cannot use its port: port_down'
              description: 'Read the exporter''s log, and run "ibkit ibstat" on that host.'

  - interval: 1m
    input_series:
      - { series: 'infiniband_sweep_success{instance="a"}', values: 1x90 }
      - { series: 'infiniband_sweep_timestamp_seconds{instance="a"}', values: 0x90 }
      - { series: 'infiniband_sweep_interval_seconds{instance="a"}', values: 30x90 }
      - { series: 'infiniband_sweep_ports{instance="a"}', values: 10x90 }
      - { series: 'infiniband_sweep_read_ports{instance="a"}', values: 8x90 }
      - { series: 'infiniband_subnet_manager_info{instance="a",guid="1",port="1",name="sm",state="master",priority="0"}', values: 1x10 stale }
      - { series: 'infiniband_port_info{instance="a",guid="1",port="5",name="leaf1",type="switch",peer_name="spine2",peer_port="7",peer_type="switch"}', values: 1x65 stale }
      - { series: 'infiniband_check_finding_info{instance="a",kind="link_stuck",severity="error",subject="leaf1[5]"}', values: 1x90 }
      - { series: 'infiniband_check_finding_info{instance="a",kind="link_degraded",severity="warning",subject="leaf1[6]"}', values: 1x90 }
    alert_rule_test:
      - eval_time: 5m
        alertname: InfinibandSweepStale
        exp_alerts: []
      - eval_time: 10m
        alertname: InfinibandSweepStale
        exp_alerts:
          - exp_labels: { instance: a, severity: critical }
            exp_annotations:
              summary: 'The counters from a are 10m 0s old'
      - eval_time: 20m
        alertname: InfinibandPortsUnread
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: '2 ports have a link and give no counters'
              description: '"ibkit check" names them.'
      - eval_time: 10m
        alertname: InfinibandNoMasterSM
        exp_alerts: []
      - eval_time: 20m
        alertname: InfinibandNoMasterSM
        exp_alerts:
          - exp_labels: { instance: a, severity: critical }
            exp_annotations:
              summary: 'No master subnet manager answers a'
      - eval_time: 20m
        alertname: InfinibandFault
        exp_alerts:
          - exp_labels: { instance: a, kind: link_stuck, subject: "leaf1[5]", severity: critical }
            exp_annotations:
              summary: 'link_stuck: leaf1[5]'
              description: '"ibkit check" gives the evidence and the next step.'
      - eval_time: 40m
        alertname: InfinibandDegraded
        exp_alerts:
          - exp_labels: { instance: a, kind: link_degraded, subject: "leaf1[6]", severity: warning }
            exp_annotations:
              summary: 'link_degraded: leaf1[6]'
              description: '"ibkit check" gives the evidence and the next step.'
      - eval_time: 65m
        alertname: InfinibandSwitchLinkLost
        exp_alerts: []
      - eval_time: 80m
        alertname: InfinibandSwitchLinkLost
        exp_alerts:
          - exp_labels: { instance: a, guid: "1", port: "5", name: leaf1, peer_name: spine2, peer_port: "7", type: switch, peer_type: switch, severity: warning }
            exp_annotations:
              summary: 'leaf1[5] has lost its link to spine2[7]'

  - interval: 1m
    input_series:
      - { series: 'infiniband_port_info{instance="a",guid="1",port="5",name="leaf1",type="switch",peer_name="spine2",peer_port="7",peer_type="switch"}', values: 1x60 }
      - { series: 'infiniband_port_rate_bytes_per_second{instance="a",guid="1",port="5"}', values: 25000000000x60 }
      - { series: 'infiniband_port_link_downed_total{instance="a",guid="1",port="5"}', values: 0x20 1x10 2x10 3x20 }
      - { series: 'infiniband_port_symbol_errors_total{instance="a",guid="1",port="5"}', values: 0+1x20 20+120x40 }
      - { series: 'infiniband_port_receive_errors_total{instance="a",guid="1",port="5"}', values: 0x30 12x30 }
      - { series: 'infiniband_port_transmit_discards_total{instance="a",guid="1",port="5"}', values: 0x5 1x20 1+5x40 }
      - { series: 'infiniband_port_transmit_wait_ticks_total{instance="a",guid="1",port="5"}', values: 0+45000000000x60 }
      - { series: 'infiniband_port_transmit_wait_tick_seconds{instance="a",guid="1",port="5"}', values: 0.000000001x60 }
    alert_rule_test:
      - eval_time: 35m
        alertname: InfinibandLinkFlapping
        exp_alerts: []
      - eval_time: 60m
        alertname: InfinibandLinkFlapping
        exp_alerts:
          - exp_labels: { instance: a, guid: "1", port: "5", name: leaf1, peer_name: spine2, peer_port: "7", severity: warning }
            exp_annotations:
              summary: 'leaf1[5] - spine2[7] went down 3 times in 12 hours'
              description: 'Unless the host was restarted that often, reseat or replace the cable.'
      - eval_time: 20m
        alertname: InfinibandSymbolErrors
        exp_alerts: []
      - eval_time: 60m
        alertname: InfinibandSymbolErrors
        exp_alerts:
          - exp_labels: { instance: a, guid: "1", port: "5", name: leaf1, peer_name: spine2, peer_port: "7", severity: warning }
            exp_annotations:
              summary: 'leaf1[5] receives from spine2[7] with a bit error rate of 1e-11'
              description: 'Clean, reseat or replace the cable.'
      - eval_time: 60m
        alertname: InfinibandReceiveErrors
        exp_alerts:
          - exp_labels: { instance: a, guid: "1", port: "5", name: leaf1, peer_name: spine2, peer_port: "7", severity: warning }
            exp_annotations:
              summary: 'leaf1[5] received 12 damaged packets from spine2[7] in an hour'
      - eval_time: 22m
        alertname: InfinibandDiscards
        exp_alerts: []
      - eval_time: 60m
        alertname: InfinibandDiscards
        exp_alerts:
          - exp_labels: { instance: a, guid: "1", port: "5", name: leaf1, peer_name: spine2, peer_port: "7", severity: warning }
            exp_annotations:
              summary: 'leaf1[5] keeps dropping packets for spine2[7]'
      - eval_time: 60m
        alertname: InfinibandCongested
        exp_alerts:
          - exp_labels: { instance: a, guid: "1", port: "5", name: leaf1, peer_name: spine2, peer_port: "7", severity: info }
            exp_annotations:
              summary: 'leaf1[5] waits for spine2[7] 75% of the time'

  - interval: 1m
    input_series:
      - { series: 'infiniband_check_finding_info{instance="a",kind="link_degraded",severity="warning",subject="leaf1[6]"}', values: 1x15 stale 1x15 stale 1x15 }
    alert_rule_test:
      - eval_time: 40m
        alertname: InfinibandDegraded
        exp_alerts:
          - exp_labels: { instance: a, kind: link_degraded, subject: "leaf1[6]", severity: warning }
            exp_annotations:
              summary: 'link_degraded: leaf1[6]'
              description: '"ibkit check" gives the evidence and the next step.'

  # Port 5 is weak, dim and hot. Port 6 is sound, and port 7 does not measure its light.
  - interval: 1m
    input_series:
      - { series: 'infiniband_physical_unread_ports{instance="a"}', values: 2x90 }
      - { series: 'infiniband_port_info{instance="a",guid="1",port="5",name="leaf1",peer_name="spine2",peer_port="7"}', values: 1x90 }
      - { series: 'infiniband_port_rate_bytes_per_second{instance="a",guid="1",port="5"}', values: 50000000000x90 }
      - { series: 'infiniband_port_effective_errors_total{instance="a",guid="1",port="5"}', values: 0+2400x90 }
      - { series: 'infiniband_port_receive_power_dbm{instance="a",guid="1",port="5"}', values: -12.8+0x90 }
      - { series: 'infiniband_port_receive_power_limit_dbm{instance="a",guid="1",port="5"}', values: -13.3+0x90 }
      - { series: 'infiniband_port_module_temperature_celsius{instance="a",guid="1",port="5"}', values: 78x90 }
      - { series: 'infiniband_port_module_temperature_limit_celsius{instance="a",guid="1",port="5"}', values: 80x90 }
      - { series: 'infiniband_port_info{instance="a",guid="1",port="6",name="leaf1",peer_name="spine2",peer_port="8"}', values: 1x90 }
      - { series: 'infiniband_port_rate_bytes_per_second{instance="a",guid="1",port="6"}', values: 50000000000x90 }
      - { series: 'infiniband_port_effective_errors_total{instance="a",guid="1",port="6"}', values: 0+1x90 }
      - { series: 'infiniband_port_receive_power_dbm{instance="a",guid="1",port="6"}', values: -1+0x90 }
      - { series: 'infiniband_port_receive_power_limit_dbm{instance="a",guid="1",port="6"}', values: -13.3+0x90 }
      - { series: 'infiniband_port_module_temperature_celsius{instance="a",guid="1",port="6"}', values: 55x90 }
      - { series: 'infiniband_port_module_temperature_limit_celsius{instance="a",guid="1",port="6"}', values: 80x90 }
      - { series: 'infiniband_port_info{instance="a",guid="1",port="7",name="leaf1",peer_name="spine2",peer_port="9"}', values: 1x90 }
      - { series: 'infiniband_port_rate_bytes_per_second{instance="a",guid="1",port="7"}', values: 50000000000x90 }
      - { series: 'infiniband_port_effective_errors_total{instance="a",guid="1",port="7"}', values: 0x90 }
      - { series: 'infiniband_port_receive_power_dbm{instance="a",guid="1",port="7"}', values: -40+0x90 }
      - { series: 'infiniband_port_receive_power_limit_dbm{instance="a",guid="1",port="7"}', values: -13.3+0x90 }
      - { series: 'infiniband_port_module_temperature_celsius{instance="a",guid="1",port="7"}', values: 55x90 }
      - { series: 'infiniband_port_module_temperature_limit_celsius{instance="a",guid="1",port="7"}', values: 80x90 }
      - { series: 'infiniband_physical_read_ports{instance="a"}', values: 48x10 0x80 }
      - { series: 'infiniband_physical_read_ports{instance="b"}', values: 48x10 46x80 }
    alert_rule_test:
      - eval_time: 80m
        alertname: InfinibandPhysicalLost
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: 'only 0 ports still tell their signal'
              description: '"ibkit check" says which nodes it skips, and why.'
      - eval_time: 80m
        alertname: InfinibandPhysicalUnread
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: '2 ports do not tell their signal or their module'
              description: '"ibkit check" names them.'
      - eval_time: 80m
        alertname: InfinibandWeakSignal
        exp_alerts:
          - exp_labels: { instance: a, guid: "1", port: "5", name: leaf1, peer_name: spine2, peer_port: "7", severity: warning }
            exp_annotations:
              summary: 'leaf1[5] receives from spine2[7] with an effective BER of 1e-10'
              description: '"ibkit cable PLACE" shows the cable, and which end to work on.'
      - eval_time: 80m
        alertname: InfinibandLightLow
        exp_alerts:
          - exp_labels: { instance: a, guid: "1", port: "5", name: leaf1, peer_name: spine2, peer_port: "7", severity: info }
            exp_annotations:
              summary: 'leaf1[5] receives only -12.8 dBm from spine2[7]'
      - eval_time: 80m
        alertname: InfinibandModuleHot
        exp_alerts:
          - exp_labels: { instance: a, guid: "1", port: "5", name: leaf1, severity: info }
            exp_annotations:
              summary: 'The module in leaf1[5] is at 78 C'
