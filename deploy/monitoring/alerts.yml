# Prometheus alerting rules. The proxies serve metrics only with --http-endpoint.
groups:
  - name: csi-ordinal
    rules:
      - alert: OrdinalSecondMount
        expr: csi_ordinal_second_mounts > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A single-node volume of {{ $labels.driver_name }} is mounted on two nodes.
          action: Find it with "kubectl get events -A --field-selector reason=SecondMount", and stop one of the pods.
      - alert: OrdinalSwapOverdue
        expr: max(csi_ordinal_swaps_overdue) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A swap is past its deadline and has not been put back, so a member may be down.
          action: See what it waits for with "kubectl get volumeswaps -A -o wide".
      - alert: OrdinalWrapperGone
        # Every proxy has this gauge, and only a node's is ever 1. The two kinds are counted apart, so that neither hides the other's loss.
        expr: >-
          (count by (driver_name) (max_over_time(csi_ordinal_sweep_enabled[1d]) == 1)
          unless count by (driver_name) (max_over_time(csi_ordinal_sweep_enabled[1d]) == 1 and csi_ordinal_sweep_enabled))
          or
          (count by (driver_name) (max_over_time(csi_ordinal_sweep_enabled[1d]) == 0)
          unless count by (driver_name) (max_over_time(csi_ordinal_sweep_enabled[1d]) == 0 and csi_ordinal_sweep_enabled))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The node proxies or the controller proxies of {{ $labels.driver_name }} report no more, so an upgrade may have removed the wrapper.
          action: Run "kubectl ordinal check".
      - alert: OrdinalControllerDown
        expr: absent(csi_ordinal_swaps_overdue)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No ordinal-controller reports, so a dead node's holds do not end and new volumes are not protected.
          action: Look at its pods with "kubectl get pods -A -l app.kubernetes.io/name=ordinal-controller".
      - alert: OrdinalLedgerUnreachable
        expr: sum by (driver_name) (rate(csi_ordinal_ledger_errors_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A proxy of {{ $labels.driver_name }} cannot reach the ledger, so new mounts and volumes wait.
          action: Its log and its LedgerUnreachable Events say why.
      - alert: OrdinalMountsRefused
        expr: sum by (driver_name) (rate(csi_ordinal_refusals_total{reason="VolumeHeld", mode="enforce"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A pod keeps being refused a volume of {{ $labels.driver_name }} that another node holds.
          action: Find it with "kubectl get events -A --field-selector reason=VolumeHeld".
      - alert: OrdinalScheduleStopped
        # The controller works out from each schedule's own cron line when it is overdue.
        expr: >-
          max by (target_namespace, schedule) (csi_ordinal_schedule_overdue_seconds) > 0
          or max by (target_namespace, schedule) (csi_ordinal_schedule_suspended) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Schedule {{ $labels.schedule }} in {{ $labels.target_namespace }} is suspended, or its last run gave no snapshot.
          action: Run "kubectl ordinal list --schedules -n {{ $labels.target_namespace }}", and read the log of the schedule's last Job.
