# As a Kubernetes cluster's monitoring is often set up. Each secret has "s3cret" in it.
"global":
  "resolve_timeout": "5m"
  "slack_api_url": "https://hooks.slack.example/services/s3cret"
"inhibit_rules":
  - "equal": ["namespace", "alertname"]
    "source_matchers":
      - "severity = critical"
    "target_matchers":
      - "severity =~ warning|info"
  - "equal": ["namespace"]
    "source_matchers":
      - "alertname = InfoInhibitor"
    "target_matchers":
      - "severity = info"
"receivers":
  - "name": "Default"
    "slack_configs":
      - "channel": "#cluster"
        "send_resolved": true
        "title": '{{ template "cluster.title" . }}'
  - "name": "Watchdog"
    "webhook_configs":
      - "url": "https://ping.example.com/s3cret"
        "send_resolved": false
  - "name": "Critical"
    "pagerduty_configs":
      - "routing_key": "s3cret"
        "severity": "{{ .CommonLabels.severity }}"
    "slack_configs":
      - "channel": "#incidents"
  - "name": "shop/checkout/on call"
    "opsgenie_configs":
      - "api_key": "s3cret"
        "api_url": "https://api.eu.opsgenie.com/"
  - "name": "null"
"route":
  "group_by": ["namespace"]
  "group_interval": "5m"
  "group_wait": "30s"
  "receiver": "Default"
  "repeat_interval": "12h"
  "routes":
    - "matchers":
        - "alertname = Watchdog"
      "receiver": "Watchdog"
      "group_interval": "1m"
      "repeat_interval": "1m"
    - "matchers":
        - "alertname = InfoInhibitor"
      "receiver": "null"
    - "match":
        "namespace": "shop"
      "match_re":
        "service": "checkout|cart"
      "receiver": "shop/checkout/on call"
      "continue": true
      "routes":
        - "matchers": ["severity = info"]
          "active_time_intervals": ["office"]
    - "matchers":
        - "severity = critical"
      "receiver": "Critical"
"templates":
  - "/etc/alertmanager/*.tmpl"
"time_intervals":
  - "name": "office"
    "time_intervals":
      - "times":
          - start_time: 09:00
            end_time: 17:00
        "weekdays": ["monday:friday"]
        "location": "Europe/Berlin"
