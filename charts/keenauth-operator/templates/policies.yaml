# An approver is who the API server says, and may approve for the environment named.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keenauth-approvals
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [config.keenauth.com]
        apiVersions: ["*"]
        resources: [keenauthapprovals]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: decides
      expression: oldObject == null || object.spec != oldObject.spec
  variables:
    - name: environment
      expression: object.spec.environment.split('/')
  validations:
    - expression: object.spec.approver == request.userInfo.username
      messageExpression: "'spec.approver must be the caller, who is ' + request.userInfo.username"
      reason: Forbidden
    - expression: >-
        authorizer.group('config.keenauth.com').resource('keenauthenvironments')
        .namespace(variables.environment[0]).name(variables.environment[1]).check('approve').allowed()
      messageExpression: >-
        request.userInfo.username + ' lacks the verb approve on the KeenauthEnvironment ' +
        object.spec.environment + '; bind the role keenauth-approver in its namespace'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keenauth-approvals
spec:
  policyName: keenauth-approvals
  validationActions: [Deny]
---
# Only the operator writes plans and statuses. Others may still change a plan's metadata and delete
# it, which garbage collection needs.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keenauth-operator-writes
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [config.keenauth.com]
        apiVersions: ["*"]
        resources:
          - keenauthplans
          - keenauthplans/status
          - keenauthconfigs/status
          - keenauthenvironments/status
          - keenauthapprovals/status
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: by-another
      expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:keenauth-operator'
  validations:
    - expression: >-
        request.operation == 'UPDATE' && request.?subResource.orValue('') == '' &&
        object.spec == oldObject.spec
      message: only the Keenauth operator writes plans and statuses
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keenauth-operator-writes
spec:
  policyName: keenauth-operator-writes
  validationActions: [Deny]
---
# A secret written into a config is refused before it reaches etcd. CEL cannot recurse, so this
# looks where secrets belong; the operator looks everywhere.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keenauth-inline-secrets
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [config.keenauth.com]
        apiVersions: ["*"]
        resources: [keenauthconfigs]
        operations: [CREATE, UPDATE]
  variables:
    - name: entries
      expression: >-
        [object.spec.?document.?resources.orValue([]), object.spec.?overrides.orValue([])]
        .filter(entries, type(entries) == list)
    - name: specs
      expression: >-
        variables.entries.map(entries, entries
        .filter(e, type(e) == map && has(e.spec) && type(e.spec) == map).map(e, e.spec))
  validations:
    - expression: >-
        variables.specs.all(specs, specs.all(s, !has(s.client_secret) || s.client_secret == null ||
        (type(s.client_secret) == map && size(s.client_secret) == 1 &&
        has(s.client_secret.secret_ref) && type(s.client_secret.secret_ref) == map &&
        s.client_secret.secret_ref.all(member, member in ['source', 'name']))))
      message: >-
        a client_secret holds a secret value; write {secret_ref: {source: env, name: NAME}} and put
        the value in a Secret that secretsFrom lists
      reason: Forbidden
    - expression: >-
        variables.specs.all(specs, specs.all(s, !has(s.settings) || type(s.settings) != map ||
        !has(s.settings.client_secret) || (type(s.settings.client_secret) != string &&
        type(s.settings.client_secret) != int && type(s.settings.client_secret) != double)))
      message: >-
        a client_secret in settings holds a secret value; write {secret_ref: {source: env, name: NAME}}
        in its place and put the value in a Secret that secretsFrom lists
      reason: Forbidden
    - expression: >-
        variables.specs.all(specs, specs.all(s, !has(s.jwks) || type(s.jwks) != map ||
        !has(s.jwks.keys) || type(s.jwks.keys) != list ||
        s.jwks.keys.all(key, type(key) != map || !(has(key.d) || has(key.p) || has(key.k)))))
      message: jwks holds a private key; give only the public key
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keenauth-inline-secrets
spec:
  policyName: keenauth-inline-secrets
  validationActions: [Deny]
