# Example alert rules. docs/how-to/operator.md has the scrape job that they go with.
# Services that share a database give the same figures, so `max` makes one alert of them.

groups:
  - name: fairplay
    rules:
      - alert: FairplayDown
        expr: up{job="fairplay"} == 0 or absent(up{job="fairplay"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Fairplay or its database does not answer, or the token was revoked.

      - alert: FairplayError
        expr: max by (job, kind) (fairplay_problem{level="error"}) == 1
        labels:
          severity: critical
        annotations:
          summary: "Fairplay reports {{ $labels.kind }}. The console's Scans page says why."

      - alert: FairplayWarning
        expr: max by (job, kind) (fairplay_problem{level="warning"}) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Fairplay reports {{ $labels.kind }}. /healthz says more."

      - alert: FairplayCaseWaiting
        expr: time() - max by (job) (fairplay_oldest_open_case_timestamp_seconds) > 7 * 86400
        labels:
          severity: warning
        annotations:
          summary: A case has waited for a decision for more than a week.
