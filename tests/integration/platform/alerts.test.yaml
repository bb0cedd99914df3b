# For `promtool test rules`: which alerts fire, for a leader and a standby replica.
rule_files: [../../../charts/keenauth-operator/files/alerts.yaml]
tests:
  - name: a healthy pair is quiet, even after one failed request
    interval: 1m
    input_series:
      - {series: 'keenauth_leader{pod="a"}', values: 1+0x90}
      - {series: 'keenauth_leader{pod="b"}', values: 0+0x90}
      - {series: 'keenauth_approval_policy_proven{pod="a"}', values: 1+0x90}
      - {series: 'keenauth_approval_policy_proven{pod="b"}', values: 0+0x90}
      - {series: 'keenauth_configs_stalled{pod="a"}', values: 0+0x90}
      - {series: 'keenauth_configs_drifted{pod="a"}', values: 0+0x90}
      - {series: 'keenauth_configs_missing_secrets{pod="a"}', values: 0+0x90}
      - {series: 'keenauth_oldest_waiting_plan_age_seconds{pod="a"}', values: 0+60x90}
      - {series: 'keenauth_environment_requests_total{pod="a",status="304"}', values: 0+1x90}
      - {series: 'keenauth_environment_requests_total{pod="a",status="503"}', values: 0+0x60 1+0x30}
      - {series: 'keenauth_audit_records_waiting{pod="a"}', values: 0+0x69 1 0+0x20}
      - {series: 'keenauth_audit_records_lost_total{pod="a"}', values: 0+0x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 70m, exp_samples: []}

  - name: two standby replicas raise only the missing leader
    interval: 1m
    input_series:
      - {series: 'keenauth_leader{pod="a"}', values: 0+0x10}
      - {series: 'keenauth_leader{pod="b"}', values: 0+0x10}
      - {series: 'keenauth_approval_policy_proven{pod="a"}', values: 0+0x10}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{alertname="KeenauthNoLeader"}', value: 1}]

  - name: each fault raises its alert once
    interval: 1m
    input_series:
      - {series: 'keenauth_leader{pod="a"}', values: 1+0x90}
      - {series: 'keenauth_leader{pod="b"}', values: 0+0x90}
      - {series: 'keenauth_approval_policy_proven{pod="a"}', values: 0+0x90}
      - {series: 'keenauth_approval_policy_proven{pod="b"}', values: 1+0x90}
      - {series: 'keenauth_configs_stalled{pod="a"}', values: 1+0x90}
      - {series: 'keenauth_configs_stalled{pod="b"}', values: 0+0x90}
      - {series: 'keenauth_configs_drifted{pod="a"}', values: 2+0x90}
      - {series: 'keenauth_configs_missing_secrets{pod="a"}', values: 1+0x90}
      - {series: 'keenauth_oldest_waiting_plan_age_seconds{pod="a"}', values: 86000+60x90}
      - {series: 'keenauth_environment_requests_total{pod="a",status="304"}', values: 0+1x90}
      - {series: 'keenauth_environment_requests_total{pod="a",status="error"}', values: 0+1x90}
      - {series: 'keenauth_audit_records_lost_total{pod="a"}', values: 0+0x60 1+0x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="KeenauthApprovalPolicyMissing"}', value: 1}
          - {labels: '{alertname="KeenauthAuditRecordsLost"}', value: 1}
          - {labels: '{alertname="KeenauthConfigStalled"}', value: 1}
          - {labels: '{alertname="KeenauthDrift"}', value: 1}
          - {labels: '{alertname="KeenauthSecretMissing"}', value: 1}
          - {labels: '{alertname="KeenauthPlanWaiting"}', value: 1}
          - {labels: '{alertname="KeenauthEnvironmentErrors"}', value: 1}
