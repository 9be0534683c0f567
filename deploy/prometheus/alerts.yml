# Targets need the labels job="stillroom" and service="gateway", "extraction" and so on. See docs/monitoring.md.
# Every gateway replica reports the same backlog and health, so those are taken with max().
groups:
  - name: stillroom
    rules:
      - alert: StillroomGatewayDown
        expr: absent(up{job="stillroom", service="gateway"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No gateway answers. Read its log.

      - alert: StillroomPartDown
        expr: max by (part) (stillroom_part_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.part }} is down. Run stillroom doctor."

      - alert: StillroomReplicaDown
        expr: up{job="stillroom"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A replica of {{ $labels.service }} does not answer. Read its log."

      - alert: StillroomRestarting
        expr: changes(process_start_time_seconds{job="stillroom"}[15m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "A replica of {{ $labels.service }} keeps restarting. Read its log, and check its memory limit."

      - alert: StillroomLiveWorkIsLate
        expr: max by (stream) (stillroom_backlog_age_seconds{stream!~".*:bulk"}) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Entries on {{ $labels.stream }} wait for over a minute. Add replicas, or see what they wait for."

      # A large import is rightly old. It is at fault only when it does not shrink.
      - alert: StillroomImportIsStuck
        expr: >-
          max by (stream) (stillroom_backlog_age_seconds{stream=~".*:bulk"}) > 1800
          and max by (stream) (resets(stillroom_backlog[30m])) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stream }} has not shrunk in half an hour. Run stillroom status."

      # 80% of the default STILLROOM_MAX_BACKLOG.
      - alert: StillroomBacklogNearLimit
        expr: max by (stream) (stillroom_backlog) > 160000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stream }} is nearly full, and writes will be refused. Add replicas."

      - alert: StillroomDeadLetters
        expr: max(stillroom_dead_letters) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Some entries were given up on. Run stillroom dead list.

      - alert: StillroomServerErrors
        expr: >-
          sum(rate(stillroom_http_requests_total{path=~"/v1/.*", status=~"5.."}[5m]))
          / sum(rate(stillroom_http_requests_total{path=~"/v1/.*"}[5m])) > 0.02
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 2% of requests fail. Run stillroom status, and read the gateway's log.

      - alert: StillroomWritesRefused
        expr: sum(rate(stillroom_http_requests_total{path="/v1/messages", method="POST", status="429"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Writes keep getting 429. Add replicas, or raise STILLROOM_RATE_LIMIT.

      - alert: StillroomContextIsSlow
        expr: >-
          histogram_quantile(0.95, sum by (le) (rate(stillroom_http_seconds_bucket{path="/v1/context"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One context call in twenty takes over 250 ms. Check the gateway's CPU and the share of warm reads.

      - alert: StillroomReadsAreDegraded
        expr: sum by (part) (rate(stillroom_degraded_reads_total[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Reads are answered without {{ $labels.part }}. Run stillroom doctor."

      - alert: StillroomModelIsFailing
        expr: >-
          sum by (model) (rate(stillroom_llm_calls_total{outcome!="ok"}[5m]))
          / sum by (model) (rate(stillroom_llm_calls_total[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Most calls to {{ $labels.model }} fail. Check its key and quota."
