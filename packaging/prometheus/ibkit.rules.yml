# Alerts for "ibkit exporter". Only InfinibandExporterDown depends on the name of the scrape job.
# The limits are starting points; docs/monitoring.md explains each rule.
groups:
  - name: ibkit-exporter
    rules:
      - alert: InfinibandExporterDown
        expr: up{job="infiniband"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer, so nothing watches its fabric"

      - alert: InfinibandSweepFailing
        expr: infiniband_sweep_error_info
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot use its port: {{ $labels.kind }}"
          description: Read the exporter's log, and run "ibkit ibstat" on that host.

      - alert: InfinibandSweepStale
        expr: time() - infiniband_sweep_timestamp_seconds > 300 + 2 * infiniband_sweep_interval_seconds and infiniband_sweep_success == 1
        labels: { severity: critical }
        annotations:
          summary: "The counters from {{ $labels.instance }} are {{ $value | humanizeDuration }} old"

      - alert: InfinibandPortsUnread
        expr: infiniband_sweep_ports - infiniband_sweep_read_ports > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} ports have a link and give no counters"
          description: '"ibkit check" names them.'

  - name: ibkit-fabric
    rules:
      - alert: InfinibandNoMasterSM
        expr: infiniband_sweep_success == 1 unless ignoring (guid, port, name, state, priority) infiniband_subnet_manager_info{state="master"}
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "No master subnet manager answers {{ $labels.instance }}"

      # Findings that come and go with each sweep are left to the rules on counters below.
      - alert: InfinibandFault
        expr: infiniband_check_finding_info{severity="error", kind!~"no_master_sm|link_errors|link_flapping|packets_dropped|congestion"}
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.kind }}: {{ $labels.subject }}"
          description: '"ibkit check" gives the evidence and the next step.'

      # A cable has one finding, so a slow link is a link_errors in each sweep that sees errors on it. The range bridges those.
      - alert: InfinibandDegraded
        expr: max_over_time(infiniband_check_finding_info{severity="warning", kind!~"link_errors|link_flapping|packets_dropped|congestion"}[5m])
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.kind }}: {{ $labels.subject }}"
          description: '"ibkit check" gives the evidence and the next step.'

      - alert: InfinibandSwitchLinkLost
        expr: >
          infiniband_port_info{type="switch", peer_type="switch"} offset 1h
          unless on (instance, guid, port) infiniband_port_info
          and on (instance) infiniband_sweep_success == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.name }}[{{ $labels.port }}] has lost its link to {{ $labels.peer_name }}[{{ $labels.peer_port }}]"

      - alert: InfinibandLinkFlapping
        expr: >
          (round(increase(infiniband_port_link_downed_total[12h])) >= 3)
          * on (instance, guid, port) group_left (name, peer_name, peer_port) infiniband_port_info{type="switch"}
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.name }}[{{ $labels.port }}] - {{ $labels.peer_name }}[{{ $labels.peer_port }}] went down {{ $value }} times in 12 hours"
          description: Unless the host was restarted that often, reseat or replace the cable.

      # Symbol errors for each bit that the link can carry, above the 1e-12 that InfiniBand allows.
      - alert: InfinibandSymbolErrors
        expr: >
          (rate(infiniband_port_symbol_errors_total[15m]) / (8 * infiniband_port_rate_bytes_per_second) > 1e-12)
          * on (instance, guid, port) group_left (name, peer_name, peer_port) infiniband_port_info
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.name }}[{{ $labels.port }}] receives from {{ $labels.peer_name }}[{{ $labels.peer_port }}] with a bit error rate of {{ $value | printf "%.0e" }}'
          description: Clean, reseat or replace the cable.

      - alert: InfinibandReceiveErrors
        expr: >
          (round(increase(infiniband_port_receive_errors_total[1h])) >= 10)
          * on (instance, guid, port) group_left (name, peer_name, peer_port) infiniband_port_info
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.name }}[{{ $labels.port }}] received {{ $value }} damaged packets from {{ $labels.peer_name }}[{{ $labels.peer_port }}] in an hour"

      - alert: InfinibandDiscards
        expr: >
          (rate(infiniband_port_transmit_discards_total[5m]) > 0)
          * on (instance, guid, port) group_left (name, peer_name, peer_port) infiniband_port_info
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.name }}[{{ $labels.port }}] keeps dropping packets for {{ $labels.peer_name }}[{{ $labels.peer_port }}]"

      - alert: InfinibandCongested
        expr: >
          (rate(infiniband_port_transmit_wait_ticks_total[5m]) * infiniband_port_transmit_wait_tick_seconds > 0.5)
          * on (instance, guid, port) group_left (name, peer_name, peer_port) infiniband_port_info{type="switch"}
        for: 30m
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.name }}[{{ $labels.port }}] waits for {{ $labels.peer_name }}[{{ $labels.peer_port }}] {{ $value | humanizePercentage }} of the time"

  # A module beyond its limits, a failed fan and a hot switch are findings, so InfinibandDegraded reports them. These warn earlier.
  - name: ibkit-physical
    rules:
      - alert: InfinibandPhysicalUnread
        expr: infiniband_physical_unread_ports > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} ports do not tell their signal or their module"
          description: '"ibkit check" names them.'

      # A model that does not answer is skipped, and not unread. So this is what shows that a key has changed.
      - alert: InfinibandPhysicalLost
        expr: infiniband_physical_read_ports < 0.5 * max_over_time(infiniband_physical_read_ports[1d])
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "only {{ $value }} ports still tell their signal"
          description: '"ibkit check" says which nodes it skips, and why.'

      # The firmware's own BER is an average since its last clear, which is slow to show a link that has just turned bad.
      - alert: InfinibandWeakSignal
        expr: >
          (rate(infiniband_port_effective_errors_total[1h]) / (8 * infiniband_port_rate_bytes_per_second) > 1e-12)
          * on (instance, guid, port) group_left (name, peer_name, peer_port) infiniband_port_info
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.name }}[{{ $labels.port }}] receives from {{ $labels.peer_name }}[{{ $labels.peer_port }}] with an effective BER of {{ $value | printf "%.0e" }}'
          description: '"ibkit cable PLACE" shows the cable, and which end to work on.'

      # A module that reports -30 dBm or less on a working link does not measure its light.
      - alert: InfinibandLightLow
        expr: >
          (infiniband_port_receive_power_dbm > -30 < infiniband_port_receive_power_limit_dbm + 1)
          * on (instance, guid, port) group_left (name, peer_name, peer_port) infiniband_port_info
        for: 30m
        labels: { severity: info }
        annotations:
          summary: '{{ $labels.name }}[{{ $labels.port }}] receives only {{ $value | printf "%.1f" }} dBm from {{ $labels.peer_name }}[{{ $labels.peer_port }}]'

      - alert: InfinibandModuleHot
        expr: >
          (infiniband_port_module_temperature_celsius > infiniband_port_module_temperature_limit_celsius - 3)
          * on (instance, guid, port) group_left (name) infiniband_port_info
        for: 30m
        labels: { severity: info }
        annotations:
          summary: 'The module in {{ $labels.name }}[{{ $labels.port }}] is at {{ $value | printf "%.0f" }} C'
