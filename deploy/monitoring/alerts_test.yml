# Run with: promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy installation raises nothing
    interval: 1m
    input_series:
      - {series: 'csi_ordinal_second_mounts{driver_name="d"}', values: 0+0x60}
      - {series: 'csi_ordinal_sweep_enabled{driver_name="d"}', values: 1+0x60}
      - {series: 'csi_ordinal_ledger_errors_total{driver_name="d"}', values: 3+0x60}
      - {series: 'csi_ordinal_refusals_total{driver_name="d", reason="VolumeHeld", mode="observe"}', values: 0+1x60}
      - {series: csi_ordinal_swaps_overdue, values: 0+0x60}
      - {series: 'csi_ordinal_schedule_overdue_seconds{target_namespace="prod", schedule="s"}', values: 0+0x60}
      - {series: 'csi_ordinal_schedule_suspended{target_namespace="prod", schedule="s"}', values: 0+0x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 1h, exp_samples: []}
  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'csi_ordinal_second_mounts{driver_name="d"}', values: 1+0x60}
      - {series: 'csi_ordinal_sweep_enabled{driver_name="d"}', values: 1+0x10 stale}
      - {series: 'csi_ordinal_ledger_errors_total{driver_name="d"}', values: 0+1x60}
      - {series: 'csi_ordinal_refusals_total{driver_name="d", reason="VolumeHeld", mode="enforce"}', values: 0+1x60}
      - {series: csi_ordinal_swaps_overdue, values: 1+0x30 stale}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="OrdinalSecondMount"}', value: 1}
          - {labels: '{alertname="OrdinalSwapOverdue"}', value: 1}
          - {labels: '{alertname="OrdinalWrapperGone"}', value: 1}
          - {labels: '{alertname="OrdinalLedgerUnreachable"}', value: 1}
          - {labels: '{alertname="OrdinalMountsRefused"}', value: 1}
      - expr: count(ALERTS{alertname="OrdinalControllerDown", alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{}', value: 1}
  - name: the wrapper goes from only the nodes, or from only the controller pod
    interval: 1m
    input_series:
      - {series: 'csi_ordinal_sweep_enabled{driver_name="bare-nodes", pod="node"}', values: 1+0x10 stale}
      - {series: 'csi_ordinal_sweep_enabled{driver_name="bare-nodes", pod="controller"}', values: 0+0x60}
      - {series: 'csi_ordinal_sweep_enabled{driver_name="bare-controller", pod="node"}', values: 1+0x60}
      - {series: 'csi_ordinal_sweep_enabled{driver_name="bare-controller", pod="controller"}', values: 0+0x10 stale}
      # Neither a rollout nor a sweep that turns itself off is a wrapper that has gone.
      - {series: 'csi_ordinal_sweep_enabled{driver_name="whole", pod="node"}', values: 1+0x10 0+0x50}
      - {series: 'csi_ordinal_sweep_enabled{driver_name="whole", pod="old-controller"}', values: 0+0x10 stale}
      - {series: 'csi_ordinal_sweep_enabled{driver_name="whole", pod="new-controller"}', values: _x12 0+0x48}
    promql_expr_test:
      - expr: count by (driver_name) (ALERTS{alertname="OrdinalWrapperGone", alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{driver_name="bare-nodes"}', value: 1}
          - {labels: '{driver_name="bare-controller"}', value: 1}
  - name: a schedule that stops raises one alert, until it produces again or is removed
    interval: 1m
    input_series:
      - {series: 'csi_ordinal_schedule_overdue_seconds{target_namespace="prod", schedule="failing"}', values: 60+60x120}
      - {series: 'csi_ordinal_schedule_overdue_seconds{target_namespace="prod", schedule="recovers"}', values: 60+60x40 0+0x80}
      - {series: 'csi_ordinal_schedule_overdue_seconds{target_namespace="prod", schedule="removed"}', values: 60+60x40 stale}
      - {series: 'csi_ordinal_schedule_overdue_seconds{target_namespace="prod", schedule="suspended"}', values: 0+0x50 60+60x70}
      - {series: 'csi_ordinal_schedule_suspended{target_namespace="prod", schedule="suspended"}', values: 1+0x120}
      - {series: 'csi_ordinal_schedule_suspended{target_namespace="prod", schedule="briefly-suspended"}', values: 0+0x20 1+0x10 0+0x90}
      # A new leader goes on where the old one has stopped.
      - {series: 'csi_ordinal_schedule_suspended{target_namespace="dev", schedule="failing", pod="old"}', values: 1+0x55 stale}
      - {series: 'csi_ordinal_schedule_suspended{target_namespace="dev", schedule="failing", pod="new"}', values: _x55 1+0x65}
    promql_expr_test:
      - expr: count by (target_namespace, schedule) (ALERTS{alertname="OrdinalScheduleStopped", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{target_namespace="prod", schedule="failing"}', value: 1}
          - {labels: '{target_namespace="prod", schedule="recovers"}', value: 1}
          - {labels: '{target_namespace="prod", schedule="removed"}', value: 1}
          - {labels: '{target_namespace="prod", schedule="suspended"}', value: 1}
          - {labels: '{target_namespace="dev", schedule="failing"}', value: 1}
      - expr: count by (target_namespace, schedule) (ALERTS{alertname="OrdinalScheduleStopped", alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{target_namespace="prod", schedule="failing"}', value: 1}
          - {labels: '{target_namespace="prod", schedule="suspended"}', value: 1}
          - {labels: '{target_namespace="dev", schedule="failing"}', value: 1}
