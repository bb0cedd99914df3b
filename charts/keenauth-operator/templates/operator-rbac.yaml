apiVersion: v1
kind: ServiceAccount
metadata:
  name: keenauth-operator
  namespace: {{ quote .Release.Namespace }}
---
# What the operator needs in each namespace that it watches.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keenauth-operator
rules:
  - apiGroups: [config.keenauth.com]
    resources: [keenauthenvironments, keenauthconfigs, keenauthapprovals]
    verbs: [get, list, watch]
  - apiGroups: [config.keenauth.com]
    resources: [keenauthplans]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [config.keenauth.com]
    resources:
      - keenauthenvironments/status
      - keenauthconfigs/status
      - keenauthplans/status
      - keenauthapprovals/status
    verbs: [patch]
  # It lists only Secrets with its label, but RBAC cannot say so.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, watch]
  # It reads documents from ConfigMaps, and creates them for the parts of a large plan.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, ocirepositories, buckets]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
{{- range .Values.watchNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: keenauth-operator-watch
  namespace: {{ quote . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keenauth-operator}
{{ include "keenauth.operatorSubjects" $ }}
{{- else }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keenauth-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keenauth-operator}
{{ include "keenauth.operatorSubjects" . }}
{{- end }}
---
# It must see whether the policy that proves approvers has been replaced.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keenauth-operator-policy
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [keenauth-approvals]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keenauth-operator-policy
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keenauth-operator-policy}
{{ include "keenauth.operatorSubjects" . }}
---
# What it needs in its own namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: keenauth-operator
  namespace: {{ quote .Release.Namespace }}
rules:
  # Its hash key, and since when the policy has been in force.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [keenauth-operator-state]
    verbs: [get, update]
  # Only ever as a dry run, to see a forged approval refused.
  - apiGroups: [config.keenauth.com]
    resources: [keenauthapprovals]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [keenauth-operator]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: keenauth-operator
  namespace: {{ quote .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: keenauth-operator}
{{ include "keenauth.operatorSubjects" . }}
