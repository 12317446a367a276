# Example alerts for the series of pmutop.service. Add this file to Prometheus's rule_files.
groups:
  - name: pmutop
    rules:
      - alert: ServiceNearMemoryLimit
        expr: pmutop_cgroup_memory_full_ratio > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.cgroup }} holds {{ $value | humanizePercentage }} of its memory limit'

      # The first series outlasts a cgroup that is removed, and the second needs no privilege.
      - alert: ServiceOomKilled
        expr: >
          increase(pmutop_oom_kills_total[10m]) > 0
          or increase(pmutop_cgroup_oom_kills_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: 'The OOM killer killed a process of {{ $labels.cgroup }}'

      - alert: ServiceNearDescriptorLimit
        expr: pmutop_worst_fd_ratio > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'A process of {{ $labels.cgroup }} uses {{ $value | humanizePercentage }} of its descriptors'

      - alert: ServiceThrottled
        expr: rate(pmutop_cpu_throttled_seconds_total[5m]) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.cgroup }} is held back by its CPU quota'

      - alert: ServiceWaitsForCpu
        expr: >
          rate(pmutop_cpu_waiting_seconds_total[5m]) - rate(pmutop_cpu_throttled_seconds_total[5m])
          > 0.1 + 0.5 * rate(pmutop_cpu_seconds_total[5m])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.cgroup }} waits for a CPU more than half as long as it runs'
