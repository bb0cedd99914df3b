# A Prometheus rule file. docs/monitoring.md says what to do about each alert.
# Only the leader reports the objects, hence `max` over the replicas.
groups:
  - name: keenauth-operator
    rules:
      - alert: KeenauthNoLeader
        expr: absent(keenauth_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Keenauth operator is at work, so nothing is planned or applied.
          description: Look at the pods and the log of the Deployment keenauth-operator.
      - alert: KeenauthApprovalPolicyMissing
        expr: max(keenauth_approval_policy_proven and keenauth_leader == 1) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The admission policy that proves approvers is not in force, so no approval counts.
          description: Restore the ValidatingAdmissionPolicy keenauth-approvals and its binding.
      - alert: KeenauthAuditRecordsLost
        expr: >-
          sum(increase(keenauth_audit_records_lost_total[1h])) > 0
          or max(min_over_time(keenauth_audit_records_waiting[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Audit records are lost, or wait because nobody reads the operator's standard output.
          description: Look at the log collector on the node of the leading pod.
      - alert: KeenauthConfigStalled
        expr: max(keenauth_configs_stalled) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A KeenauthConfig needs a fix.
          description: "`kubectl get keenauthconfigs -A -o wide` gives the reason and the fix."
      - alert: KeenauthDrift
        expr: max(keenauth_configs_drifted) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An environment was changed outside Git.
          description: Approve the plan that undoes the change, or copy the change into Git.
      - alert: KeenauthSecretMissing
        expr: max(keenauth_configs_missing_secrets) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: A plan has waited an hour for a client secret.
          description: The condition SecretRequired of its KeenauthConfig names the key.
      - alert: KeenauthPlanWaiting
        expr: max(keenauth_oldest_waiting_plan_age_seconds) > 24 * 3600
        for: 5m
        labels: {severity: info}
        annotations:
          summary: A plan has waited more than a day.
          description: Find it with `kubectl get keenauthplans -A`, and approve or reject it.
      # The window is longer than the default driftInterval, since a quiet operator calls no oftener.
      - alert: KeenauthEnvironmentErrors
        expr: >-
          sum(rate(keenauth_environment_requests_total{status=~"error|401|403|429|5.."}[15m]))
          / sum(rate(keenauth_environment_requests_total[15m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than a quarter of the requests to Keenauth fail.
          description: "`kubectl get keenauthenvironments -A` shows which environment, and why."
