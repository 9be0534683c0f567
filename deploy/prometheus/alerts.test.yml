# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a gateway is down only when every replica is
    interval: 1m
    input_series:
      - {series: 'up{job="stillroom", service="gateway", instance="a"}', values: 0x20}
      - {series: 'up{job="stillroom", service="gateway", instance="b"}', values: 1x9 0x10}
    alert_rule_test:
      - {alertname: StillroomGatewayDown, eval_time: 9m}
      - alertname: StillroomGatewayDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No gateway answers. Read its log."
      - {alertname: StillroomReplicaDown, eval_time: 4m}
      - alertname: StillroomReplicaDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: stillroom, service: gateway, instance: a}
            exp_annotations:
              summary: "A replica of gateway does not answer. Read its log."

  - name: a gateway that discovery has lost is down too
    interval: 1m
    input_series:
      - {series: 'up{job="stillroom", service="warmup"}', values: 1x5}
    alert_rule_test:
      - alertname: StillroomGatewayDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No gateway answers. Read its log."

  - name: a quick restart of a part is no outage
    interval: 1m
    input_series:
      - {series: 'stillroom_part_up{part="mongo"}', values: 1 0 1x10}
      - {series: 'stillroom_part_up{part="embedding"}', values: 2x4 0x7}
    alert_rule_test:
      - {alertname: StillroomPartDown, eval_time: 1m}
      - {alertname: StillroomPartDown, eval_time: 3m}
      - alertname: StillroomPartDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, part: embedding}
            exp_annotations:
              summary: "embedding is down. Run stillroom doctor."

  - name: one restart passes, and a loop does not
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="stillroom", service="warmup"}', values: 1 2x19 3+1x5}
    alert_rule_test:
      - {alertname: StillroomRestarting, eval_time: 10m}
      - alertname: StillroomRestarting
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, job: stillroom, service: warmup}
            exp_annotations:
              summary: "A replica of warmup keeps restarting. Read its log, and check its memory limit."

  - name: late live work is told from a long import, and that from a stuck one
    interval: 1m
    input_series:
      - {series: 'stillroom_backlog_age_seconds{stream="stillroom:embed"}', values: 0+60x50}
      - {series: 'stillroom_backlog_age_seconds{stream="stillroom:embed:bulk"}', values: 0+60x50}
      - {series: 'stillroom_backlog{stream="stillroom:embed:bulk"}', values: 9000-100x50}
      - {series: 'stillroom_backlog_age_seconds{stream="stillroom:extract:bulk"}', values: 0+60x50}
      - {series: 'stillroom_backlog{stream="stillroom:extract:bulk"}', values: 9000x50}
    alert_rule_test:
      - {alertname: StillroomLiveWorkIsLate, eval_time: 4m}
      - alertname: StillroomLiveWorkIsLate
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, stream: "stillroom:embed"}
            exp_annotations:
              summary: "Entries on stillroom:embed wait for over a minute. Add replicas, or see what they wait for."
      - {alertname: StillroomImportIsStuck, eval_time: 25m}
      - alertname: StillroomImportIsStuck
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, stream: "stillroom:extract:bulk"}
            exp_annotations:
              summary: "stillroom:extract:bulk has not shrunk in half an hour. Run stillroom status."

  - name: two gateways do not double the backlog
    interval: 1m
    input_series:
      - {series: 'stillroom_backlog{stream="stillroom:messages", instance="a"}', values: 100000x9 170000x9}
      - {series: 'stillroom_backlog{stream="stillroom:messages", instance="b"}', values: 100000x9 170000x9}
    alert_rule_test:
      - {alertname: StillroomBacklogNearLimit, eval_time: 9m}
      - alertname: StillroomBacklogNearLimit
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, stream: "stillroom:messages"}
            exp_annotations:
              summary: "stillroom:messages is nearly full, and writes will be refused. Add replicas."

  - name: dead letters call until they are dealt with
    interval: 1m
    input_series:
      - {series: 'stillroom_dead_letters', values: 0 1x8 0x3}
    alert_rule_test:
      - alertname: StillroomDeadLetters
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Some entries were given up on. Run stillroom dead list."
      - {alertname: StillroomDeadLetters, eval_time: 11m}

  - name: server errors count, and failed probes and a caller's own mistakes do not
    interval: 1m
    input_series:
      - {series: 'stillroom_http_requests_total{path="/v1/context", status="200"}', values: 0+100x25}
      - {series: 'stillroom_http_requests_total{path="/v1/context", status="422"}', values: 0+100x25}
      - {series: 'stillroom_http_requests_total{path="/readyz", status="503"}', values: 0+100x25}
      - {series: 'stillroom_http_requests_total{path="/v1/context", status="503"}', values: 0+1x12 32+20x12}
    alert_rule_test:
      - {alertname: StillroomServerErrors, eval_time: 12m}
      - alertname: StillroomServerErrors
        eval_time: 24m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Over 2% of requests fail. Run stillroom status, and read the gateway's log."

  - name: a burst of 429 passes, and a steady stream does not
    interval: 1m
    input_series:
      - {series: 'stillroom_http_requests_total{path="/v1/messages", method="POST", status="429"}', values: 0 50x14 51+5x14}
    alert_rule_test:
      - {alertname: StillroomWritesRefused, eval_time: 12m}
      - alertname: StillroomWritesRefused
        eval_time: 28m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Writes keep getting 429. Add replicas, or raise STILLROOM_RATE_LIMIT."

  - name: context is slow when over one call in twenty is
    interval: 1m
    input_series:
      - {series: 'stillroom_http_seconds_bucket{path="/v1/context", le="0.25"}', values: 0+99x14 1466+80x19}
      - {series: 'stillroom_http_seconds_bucket{path="/v1/context", le="0.5"}', values: 0+100x34}
      - {series: 'stillroom_http_seconds_bucket{path="/v1/context", le="+Inf"}', values: 0+100x34}
    alert_rule_test:
      - {alertname: StillroomContextIsSlow, eval_time: 14m}
      - alertname: StillroomContextIsSlow
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "One context call in twenty takes over 250 ms. Check the gateway's CPU and the share of warm reads."

  - name: degraded reads call only while they go on
    interval: 1m
    input_series:
      - {series: 'stillroom_degraded_reads_total{part="qdrant"}', values: 0+5x10 50x10}
    alert_rule_test:
      - alertname: StillroomReadsAreDegraded
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, part: qdrant}
            exp_annotations:
              summary: "Reads are answered without qdrant. Run stillroom doctor."
      - {alertname: StillroomReadsAreDegraded, eval_time: 16m}

  - name: a failing model is named, and its working fallback is not
    interval: 1m
    input_series:
      - {series: 'stillroom_llm_calls_total{model="first", outcome="unavailable"}', values: 0+10x15}
      - {series: 'stillroom_llm_calls_total{model="second", outcome="ok"}', values: 0+9x15}
      - {series: 'stillroom_llm_calls_total{model="second", outcome="failed"}', values: 0+1x15}
    alert_rule_test:
      - {alertname: StillroomModelIsFailing, eval_time: 5m}
      - alertname: StillroomModelIsFailing
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: warning, model: first}
            exp_annotations:
              summary: "Most calls to first fail. Check its key and quota."
