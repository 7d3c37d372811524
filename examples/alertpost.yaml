# yaml-language-server: $schema=../dist/config.schema.json
settings:
  retryForSeconds: 7200

destinations:
  ops:
    service: slack
    token: { secret: alerts/slack }
    channel: "#ops"
  pager:
    service: pagerduty
    routingKey: { secret: alerts/pagerduty }
    fallbackId: ops
  by-severity:
    service: route
    rules:
      - match: { severity: critical }
        to: pager
        continue: true
      - to: ops
        groupBy: [alertname, cluster]

sources:
  prometheus:
    format: prometheus
    to: by-severity
    token: { secret: alerts/prometheus }

inhibitions:
  node-down:
    when: { alertId: NodeDown }
    hold: { severity: [warning, info] }
    equal: [node]

tests:
  - { labels: { severity: critical }, expect: [pager, ops] }
  - { labels: { severity: warning }, expect: [ops] }
