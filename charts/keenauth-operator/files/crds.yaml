# Generated from src/crd by `make generate`.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: keenauthenvironments.config.keenauth.com
spec:
  group: config.keenauth.com
  names:
    categories:
    - keenauth
    kind: KeenauthEnvironment
    plural: keenauthenvironments
    shortNames:
    - kaenv
    singular: keenauthenvironment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A Keenauth environment and the rules for changing it. It belongs to the
          platform team, so a config's author cannot loosen the rules.
        properties:
          spec:
            description: Where the environment is, the key to it, and the rules for changing it.
            properties:
              allowedNamespaces:
                default: []
                description: >-
                  The namespaces whose configs may use this environment, besides its own. An
                  entry for its own namespace restricts that too.
                items:
                  properties:
                    keyPrefixes:
                      description: >-
                        What its keys must start with. Leave it out for any key. A singleton that is
                        listed in kinds needs no prefix.
                      items:
                        pattern: ^[a-z0-9][a-z0-9_-]*$
                        type: string
                      nullable: true
                      type: array
                    kinds:
                      description: The kinds that it may manage. Leave it out for all kinds.
                      items:
                        type: string
                      nullable: true
                      type: array
                    name:
                      description: The namespace's name.
                      maxLength: 63
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 1000
                type: array
              applyWindows:
                default: []
                description: When an apply may start. Empty means always.
                items:
                  properties:
                    duration:
                      description: How long it stays open.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be at least 1s, in hours, minutes and seconds, such as 90s, 1h30m or 72h
                        rule: >-
                          self.matches('^([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$') &&
                          self.matches('[1-9]')
                    schedule:
                      description: >-
                        When the window opens, as a cron expression of five fields, such as "0 9 * *
                        MON-THU".
                      maxLength: 256
                      minLength: 9
                      type: string
                    timeZone:
                      default: UTC
                      description: The schedule's time zone, such as Europe/Berlin.
                      maxLength: 64
                      minLength: 1
                      type: string
                  required:
                  - duration
                  - schedule
                  type: object
                maxItems: 50
                type: array
              approval:
                default:
                  auto:
                    drift: false
                    rotations: false
                    upTo: None
                  required: 1
                  serviceAccounts: []
                  validFor: 24h
                description: Who must approve a plan.
                properties:
                  auto:
                    default:
                      drift: false
                      rotations: false
                      upTo: None
                    description: What is applied without a person. By default nothing is.
                    properties:
                      drift:
                        default: false
                        description: >-
                          Whether upTo also covers a plan that undoes a change made outside Git, which
                          may be an emergency fix.
                        type: boolean
                      rotations:
                        default: false
                        description: Whether a changed secret is sent without a person.
                        type: boolean
                      upTo:
                        default: None
                        description: "The highest risk that needs no person: None, Low, Sensitive or Destructive."
                        enum:
                        - None
                        - Low
                        - Sensitive
                        - Destructive
                        type: string
                    type: object
                  required:
                    default: 1
                    description: How many distinct approvers a plan needs.
                    format: uint32
                    maximum: 10.0
                    minimum: 1.0
                    type: integer
                  serviceAccounts:
                    default: []
                    description: >-
                      The service accounts whose approvals count, each as one approver, as
                      system:serviceaccount:NAMESPACE:NAME. List your GitOps controller's to accept approvals
                      committed to Git.
                    items:
                      pattern: ^system:serviceaccount:[^:]+:[^:]+$
                      type: string
                    type: array
                  validFor:
                    default: 24h
                    description: How long after its creation an approval can start an apply.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be at least 1s, in hours, minutes and seconds, such as 90s, 1h30m or 72h
                      rule: >-
                        self.matches('^([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$') &&
                        self.matches('[1-9]')
                type: object
              caRef:
                description: >-
                  A ConfigMap in this namespace with the PEM certificates to trust instead of the
                  system's.
                nullable: true
                properties:
                  key:
                    default: ca.crt
                    description: The entry that holds the certificates.
                    type: string
                  name:
                    description: The ConfigMap's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              credentialsRef:
                description: >-
                  The Secret in this namespace that holds the key. It needs the label
                  config.keenauth.com/use=credentials.
                properties:
                  key:
                    default: KEENAUTH_SECRET_KEY
                    description: The entry that holds the key.
                    type: string
                  name:
                    description: The Secret's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              driftInterval:
                default: 5m
                description: How often to look for changes made outside Git.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be at least 1s, in hours, minutes and seconds, such as 90s, 1h30m or 72h
                  rule: >-
                    self.matches('^([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$') &&
                    self.matches('[1-9]')
              historyLimit:
                default: 20
                description: >-
                  How many applied plans each config keeps. Those of the last 7 days are kept
                  regardless.
                format: uint32
                maximum: 1000.0
                minimum: 0.0
                type: integer
              insecure:
                default: false
                description: >-
                  Allows plain HTTP to a host other than loopback, which shows the key to the
                  network.
                type: boolean
              mode:
                default: Apply
                description: Apply, or PlanOnly, which never applies and works with a read-only key.
                enum:
                - Apply
                - PlanOnly
                type: string
              url:
                description: The base URL of the environment's API.
                maxLength: 2048
                type: string
            required:
            - credentialsRef
            - url
            type: object
            x-kubernetes-validations:
            - fieldPath: .url
              message: "must be https; http needs a loopback address or insecure: true"
              rule: >-
                self.url.startsWith('https://') || (self.insecure &&
                self.url.startsWith('http://')) ||
                self.url.matches('^http://(localhost|127([.][0-9]+){3}|\\[::1\\])(:[0-9]+)?(/|$)')
          status:
            default:
              observedGeneration: -1
            description: What the operator has seen. Only it writes here.
            nullable: true
            properties:
              conditions:
                description: Ready, with Reconciling or Stalled while it is False.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              endpointHash:
                description: A keyed hash of the URL and the key with which that id was learnt.
                nullable: true
                type: string
              environmentId:
                description: The id of the real environment. Digests, claims and the request budget go by it.
                nullable: true
                type: string
              ignoredFields:
                description: >-
                  Fields of the export that change by themselves and that plans leave alone. The
                  operator does not look at them.
                items:
                  properties:
                    evenIfNamed:
                      description: Whether plans leave it alone even where a document gives it a value.
                      type: boolean
                    kind:
                      description: The kind of resource that has it.
                      type: string
                    pointer:
                      description: Where it is in such a resource. A * stands for each item of a list.
                      type: string
                  required:
                  - kind
                  - pointer
                  type: object
                type: array
              observedGeneration:
                default: 0
                description: The generation that this status describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: KeenauthEnvironment
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: keenauthconfigs.config.keenauth.com
spec:
  group: config.keenauth.com
  names:
    categories:
    - keenauth
    kind: KeenauthConfig
    plural: keenauthconfigs
    shortNames:
    - kacfg
    singular: keenauthconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.environmentRef.name
      name: Environment
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.plan.name
      name: Plan
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A Keenauth configuration document. The operator turns a difference from the
          environment into a KeenauthPlan. Deleting a config leaves the environment as it is.
        properties:
          spec:
            description: The document, and the environment that it is for.
            properties:
              document:
                description: "The document, in the format of an export: resources, and optionally kinds. It holds placeholders, never secret values."
                nullable: true
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              documentFrom:
                description: >-
                  The parts of the document, joined in order. With prune, parts from more than
                  one object each need their sha256, so that a half-updated set never turns into
                  deletes.
                items:
                  properties:
                    configMapRef:
                      description: >-
                        A ConfigMap in this namespace, with YAML or JSON in data, or the same gzipped
                        in binaryData.
                      nullable: true
                      properties:
                        key:
                          description: The entry to read. It can be left out if there is only one.
                          nullable: true
                          type: string
                        name:
                          description: The ConfigMap's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        sha256:
                          description: >-
                            The SHA-256 of the entry's bytes as stored, in hexadecimal. The config waits
                            until they match.
                          nullable: true
                          pattern: ^[0-9a-fA-F]{64}$
                          type: string
                      required:
                      - name
                      type: object
                    sourceRef:
                      description: A file in a Flux source in this namespace.
                      nullable: true
                      properties:
                        kind:
                          description: GitRepository, OCIRepository or Bucket.
                          enum:
                          - GitRepository
                          - OCIRepository
                          - Bucket
                          type: string
                        name:
                          description: The source's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        path:
                          description: The file's path from the root of the source.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        sha256:
                          description: The SHA-256 of the file, in hexadecimal. The config waits until it matches.
                          nullable: true
                          pattern: ^[0-9a-fA-F]{64}$
                          type: string
                      required:
                      - kind
                      - name
                      - path
                      type: object
                  type: object
                  x-kubernetes-validations:
                  - message: give either configMapRef or sourceRef
                    rule: has(self.configMapRef) != has(self.sourceRef)
                maxItems: 100
                minItems: 1
                type: array
              environmentRef:
                description: The KeenauthEnvironment to manage.
                properties:
                  name:
                    description: The KeenauthEnvironment's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    description: >-
                      Its namespace, if that is not this one. It must list this one in
                      allowedNamespaces.
                    maxLength: 63
                    minLength: 1
                    nullable: true
                    type: string
                required:
                - name
                type: object
              overrides:
                description: >-
                  Fields that replace the document's, for what differs between environments. One
                  that matches no resource is an error.
                items:
                  properties:
                    key:
                      description: The resource's key.
                      type: string
                    kind:
                      description: The resource's kind.
                      type: string
                    spec:
                      description: The fields to replace, each whole.
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - key
                  - kind
                  - spec
                  type: object
                type: array
              prune:
                default: false
                description: Plans to delete resources of the document's kinds that no config holds or lists.
                type: boolean
              secretsFrom:
                description: >-
                  The Secrets in this namespace whose keys the placeholders name. Each needs the
                  label config.keenauth.com/use=client-secrets.
                items:
                  properties:
                    secretRef:
                      description: A Secret in this namespace.
                      properties:
                        name:
                          description: The Secret's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                  required:
                  - secretRef
                  type: object
                maxItems: 100
                type: array
              suspend:
                default: false
                description: Stops planning and applying. The config keeps its resources.
                type: boolean
            required:
            - environmentRef
            type: object
            x-kubernetes-validations:
            - message: give either document or documentFrom
              rule: has(self.document) != has(self.documentFrom)
          status:
            default:
              observedGeneration: -1
            description: What the operator has seen. Only it writes here.
            nullable: true
            properties:
              claims:
                description: What this config manages, which other configs of the environment leave alone.
                nullable: true
                properties:
                  dropped:
                    additionalProperties:
                      type: string
                    description: >-
                      With prune, what the document has let go of, with a hash, and what was there
                      before pruning began. To prune anything else undoes drift.
                    type: object
                  environmentId:
                    description: The id of the environment in which they hold.
                    type: string
                  held:
                    additionalProperties:
                      type: string
                    description: >-
                      What the config has been in sync with, as kind/key or kind.field, each with a
                      hash of its value then.
                    type: object
                  incomplete:
                    description: Whether the document cannot be read, and so may list more than this.
                    type: boolean
                  lapsed:
                    description: >-
                      What it lists or has held, and its namespace may not manage. Prune spares it,
                      and any other config may claim it.
                    items:
                      type: string
                    type: array
                  left:
                    description: >-
                      What the document has let go of since the config was last in sync, and that
                      stays in the environment.
                    items:
                      type: string
                    type: array
                  listed:
                    description: What the document names and the config does not hold yet.
                    items:
                      type: string
                    type: array
                  prunes:
                    description: The kinds that it prunes.
                    items:
                      type: string
                    type: array
                  since:
                    description: When it first claimed here, which orders configs created within one second.
                    format: date-time
                    type: string
                required:
                - environmentId
                - since
                type: object
                x-kubernetes-map-type: atomic
              conditions:
                description: >-
                  Ready, with Reconciling or Stalled while it is False; and SecretRequired,
                  SecretsUnverified, Drifted, KindUnmanaged and PruneWithheld while they hold.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              confirmed:
                description: >-
                  A hash of the document and of its exported resources when the environment last
                  found no change.
                nullable: true
                type: string
              failure:
                description: >-
                  A failure that is not tried again until an input changes or someone asks to
                  re-plan.
                nullable: true
                properties:
                  inputs:
                    description: A hash of what led to it.
                    type: string
                  message:
                    description: The message that Ready shows.
                    type: string
                  reason:
                    description: The reason that Ready shows.
                    type: string
                required:
                - inputs
                - message
                - reason
                type: object
              lastApplied:
                description: The last plan that was applied.
                nullable: true
                properties:
                  appliedAt:
                    description: When it was applied.
                    format: date-time
                    type: string
                  digest:
                    description: The plan's digest.
                    type: string
                  id:
                    description: The environment's id for the plan.
                    type: string
                  plan:
                    description: The KeenauthPlan's name.
                    type: string
                  revision:
                    description: The Git revision, where it is known.
                    nullable: true
                    type: string
                  unchecked:
                    description: Stands until the environment is seen to match what was applied.
                    nullable: true
                    properties:
                      foreseen:
                        default: false
                        description: Whether the operator's own estimate had the same changes.
                        type: boolean
                      inputs:
                        description: A hash of the document and of its exported resources just after the apply.
                        nullable: true
                        type: string
                      intent:
                        description: A hash of the changes that were applied.
                        type: string
                      repeat:
                        description: Whether the plan was itself about a difference found just after an apply.
                        type: boolean
                      source:
                        description: A hash of the document that was applied.
                        type: string
                    required:
                    - intent
                    - source
                    type: object
                required:
                - appliedAt
                - digest
                - id
                - plan
                type: object
              lastHandledReconcileAt:
                description: >-
                  The last value of the annotation reconcile.fluxcd.io/requestedAt that was acted
                  on.
                nullable: true
                type: string
              lastHandledRotate:
                description: The last value of the annotation config.keenauth.com/rotate that was acted on.
                nullable: true
                type: string
              observedGeneration:
                default: 0
                description: The generation that this status describes.
                format: int64
                type: integer
              plan:
                description: >-
                  The plan that waits. Without a name it is the operator's own estimate, shown
                  until the environment has planned.
                nullable: true
                properties:
                  changes:
                    description: The first few changes, the most dangerous first.
                    items:
                      properties:
                        action:
                          description: create, update or delete.
                          type: string
                        fields:
                          description: Each field that changes. A create and a delete have one entry, for /spec.
                          items:
                            properties:
                              after:
                                description: The value after the apply.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              before:
                                description: The value now.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              op:
                                description: add, remove or replace.
                                type: string
                              pointer:
                                description: The field, as a JSON Pointer.
                                type: string
                            required:
                            - after
                            - before
                            - op
                            - pointer
                            type: object
                          type: array
                        key:
                          description: The resource's key.
                          type: string
                        kind:
                          description: The resource's kind.
                          type: string
                        reason:
                          description: The risk in words.
                          type: string
                        risk:
                          description: Low, Sensitive or Destructive.
                          enum:
                          - Low
                          - Sensitive
                          - Destructive
                          type: string
                      required:
                      - action
                      - key
                      - kind
                      - reason
                      - risk
                      type: object
                    type: array
                  digest:
                    description: What an approval must name.
                    nullable: true
                    type: string
                  expiresAt:
                    description: When the environment's plan expires.
                    format: date-time
                    nullable: true
                    type: string
                  id:
                    description: The environment's id for the plan.
                    nullable: true
                    type: string
                  name:
                    description: The KeenauthPlan's name.
                    nullable: true
                    type: string
                  risk:
                    description: The highest risk in the plan.
                    enum:
                    - Low
                    - Sensitive
                    - Destructive
                    type: string
                  summary:
                    description: How many resources each action has.
                    properties:
                      create:
                        description: Resources to create.
                        format: uint32
                        minimum: 0.0
                        type: integer
                      delete:
                        description: Resources to delete.
                        format: uint32
                        minimum: 0.0
                        type: integer
                      noOp:
                        description: Resources of the document that stay as they are.
                        format: uint32
                        minimum: 0.0
                        type: integer
                      update:
                        description: Resources to update.
                        format: uint32
                        minimum: 0.0
                        type: integer
                    required:
                    - create
                    - delete
                    - noOp
                    - update
                    type: object
                  warnings:
                    description: The first few warnings.
                    items:
                      properties:
                        code:
                          description: secret_required, likely_rename, or another code of the environment's.
                          type: string
                        key:
                          description: The resource's key.
                          type: string
                        kind:
                          description: The resource's kind.
                          type: string
                        message:
                          description: The warning in words.
                          type: string
                        pointer:
                          description: The field, as a JSON Pointer.
                          type: string
                      required:
                      - code
                      type: object
                    type: array
                required:
                - risk
                - summary
                type: object
              planCount:
                default: 0
                description: The number in the name of the newest plan.
                format: uint64
                minimum: 0.0
                type: integer
              rejections:
                description: >-
                  Changes that were rejected. They are not offered again until someone asks to
                  re-plan.
                items:
                  properties:
                    by:
                      description: Who rejected it.
                      type: string
                    comment:
                      description: Why.
                      type: string
                    inputs:
                      description: A hash of what last led to these changes.
                      type: string
                    intent:
                      description: A hash of the changes.
                      type: string
                    plan:
                      description: The KeenauthPlan's name.
                      type: string
                  required:
                  - by
                  - inputs
                  - intent
                  - plan
                  type: object
                type: array
              replanning:
                description: Whether someone has asked to re-plan and the environment has not answered yet.
                type: boolean
              secrets:
                additionalProperties:
                  properties:
                    fingerprint:
                      description: A keyed hash of the value in the Secret.
                      nullable: true
                      type: string
                    rotationRequested:
                      description: Whether someone has asked to send it again.
                      type: boolean
                    verified:
                      default: false
                      description: >-
                        Whether the operator sent that value. If not, the environment had one already,
                        which may differ.
                      type: boolean
                  type: object
                description: The secrets that the environment has for this config, by kind, key and pointer.
                type: object
                x-kubernetes-map-type: atomic
            type: object
        required:
        - spec
        title: KeenauthConfig
        type: object
        x-kubernetes-validations:
        - message: the name has at most 63 characters, since its plans carry it as a label
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: keenauthplans.config.keenauth.com
spec:
  group: config.keenauth.com
  names:
    categories:
    - keenauth
    kind: KeenauthPlan
    plural: keenauthplans
    shortNames:
    - kaplan
    singular: keenauthplan
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.config
      name: Config
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.summary.create
      name: Create
      type: integer
    - jsonPath: .spec.summary.update
      name: Update
      type: integer
    - jsonPath: .spec.summary.delete
      name: Delete
      type: integer
    - jsonPath: .spec.risk
      name: Risk
      type: string
    - jsonPath: .status.secretsNeeded
      name: Secrets
      type: string
    - jsonPath: .status.expiresAt
      name: Expires
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.environment
      name: Environment
      priority: 1
      type: string
    - jsonPath: .spec.digest
      name: Digest
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          What applying a KeenauthConfig would change. Only the operator writes it. Read
          it with kubectl keenauth show, and decide with kubectl keenauth approve or reject.
        properties:
          spec:
            description: What would change. It never changes once it is written.
            properties:
              changes:
                default: []
                description: Each change but no_op, the most dangerous first.
                items:
                  properties:
                    action:
                      description: create, update or delete.
                      type: string
                    fields:
                      description: Each field that changes. A create and a delete have one entry, for /spec.
                      items:
                        properties:
                          after:
                            description: The value after the apply.
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          before:
                            description: The value now.
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          op:
                            description: add, remove or replace.
                            type: string
                          pointer:
                            description: The field, as a JSON Pointer.
                            type: string
                        required:
                        - after
                        - before
                        - op
                        - pointer
                        type: object
                      type: array
                    key:
                      description: The resource's key.
                      type: string
                    kind:
                      description: The resource's kind.
                      type: string
                    reason:
                      description: The risk in words.
                      type: string
                    risk:
                      description: Low, Sensitive or Destructive.
                      enum:
                      - Low
                      - Sensitive
                      - Destructive
                      type: string
                  required:
                  - action
                  - key
                  - kind
                  - reason
                  - risk
                  type: object
                type: array
              config:
                description: The KeenauthConfig in this namespace that it is for.
                type: string
              digest:
                description: The hash of the stored plan. An approval must name it.
                type: string
              environment:
                description: The KeenauthEnvironment, as namespace/name.
                type: string
              revision:
                description: The Git revision that it was made from, where that is known.
                nullable: true
                type: string
              risk:
                description: "The highest risk in the plan: Low, Sensitive or Destructive."
                enum:
                - Low
                - Sensitive
                - Destructive
                type: string
              secretWrites:
                description: The secrets that the apply sends. No other is sent.
                items:
                  properties:
                    key:
                      description: The resource's key.
                      type: string
                    kind:
                      description: The resource's kind.
                      type: string
                    name:
                      description: The key in the config's Secrets that holds the value.
                      type: string
                    pointer:
                      description: The field, as a JSON Pointer.
                      type: string
                    reason:
                      description: Required if the environment has no value yet, or Rotation.
                      enum:
                      - Required
                      - Rotation
                      type: string
                  required:
                  - key
                  - kind
                  - name
                  - pointer
                  - reason
                  type: object
                type: array
              stored:
                default: {}
                description: The plan that the digest covers, gzipped.
                properties:
                  gzip:
                    description: The bytes in base64, if they fit here.
                    type: string
                  parts:
                    description: Otherwise the ConfigMaps that hold them, in order.
                    items:
                      type: string
                    type: array
                type: object
              summary:
                description: How many resources each action has, exact even if changes is cut.
                properties:
                  create:
                    description: Resources to create.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  delete:
                    description: Resources to delete.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  noOp:
                    description: Resources of the document that stay as they are.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  update:
                    description: Resources to update.
                    format: uint32
                    minimum: 0.0
                    type: integer
                required:
                - create
                - delete
                - noOp
                - update
                type: object
              truncated:
                description: Whether these lists leave something out. kubectl keenauth show prints all of it.
                type: boolean
              undoesDrift:
                description: >-
                  The first resources in which it undoes a change made outside Git, which may be
                  an emergency fix.
                items:
                  type: string
                type: array
              warnings:
                description: The environment's warnings, and the operator's hints.
                items:
                  properties:
                    code:
                      description: secret_required, likely_rename, or another code of the environment's.
                      type: string
                    key:
                      description: The resource's key.
                      type: string
                    kind:
                      description: The resource's kind.
                      type: string
                    message:
                      description: The warning in words.
                      type: string
                    pointer:
                      description: The field, as a JSON Pointer.
                      type: string
                  required:
                  - code
                  type: object
                type: array
            required:
            - config
            - digest
            - environment
            - risk
            - summary
            type: object
            x-kubernetes-map-type: atomic
            x-kubernetes-validations:
            - message: a plan never changes; edit its KeenauthConfig instead
              rule: >-
                self == oldSelf || (oldSelf != oldSelf && self.config == oldSelf.config &&
                self.environment == oldSelf.environment && self.digest == oldSelf.digest &&
                self.summary == oldSelf.summary && self.risk == oldSelf.risk && [self.?revision] ==
                [oldSelf.?revision] && [self.?undoesDrift] == [oldSelf.?undoesDrift] &&
                [self.?secretWrites] == [oldSelf.?secretWrites] && [self.?warnings] == [oldSelf.?warnings] &&
                [self.?truncated] == [oldSelf.?truncated] && self.stored == oldSelf.stored &&
                self.changes.map(c, [c.kind, c.key, c.action, c.risk, c.reason]) ==
                oldSelf.changes.map(c, [c.kind, c.key, c.action, c.risk, c.reason]) && self.changes.filter(c, c ==
                c) == oldSelf.changes.filter(c, c == c))
          status:
            default:
              observedGeneration: -1
            description: What the operator has seen. Only it writes here.
            nullable: true
            properties:
              appliedAt:
                description: When it was applied.
                format: date-time
                nullable: true
                type: string
              approvals:
                description: The decisions that count.
                items:
                  properties:
                    approval:
                      description: The KeenauthApproval's name. The auto rule has none.
                      nullable: true
                      type: string
                    approver:
                      description: >-
                        The user name that the API server gave, or policy:auto for the environment's
                        auto rule.
                      type: string
                    at:
                      description: When the decision was made.
                      format: date-time
                      type: string
                    comment:
                      description: The approver's comment.
                      type: string
                    decision:
                      description: Approve or Reject.
                      enum:
                      - Approve
                      - Reject
                      type: string
                  required:
                  - approver
                  - at
                  - decision
                  type: object
                type: array
              basis:
                description: What ties the plan to the inputs that it was made from.
                nullable: true
                properties:
                  foreseen:
                    default: false
                    description: Whether the operator's own estimate had the same changes.
                    type: boolean
                  inputs:
                    description: A hash of those and of the exported resources that the plan depends on.
                    type: string
                  intent:
                    description: A hash of the changes alone, by which a rejection is remembered.
                    type: string
                  repeat:
                    description: Whether it is about a difference that was found just after an apply.
                    type: boolean
                  seal:
                    description: A keyed hash that shows that the operator gave this id to this object.
                    type: string
                  secrets:
                    additionalProperties:
                      properties:
                        fingerprint:
                          description: >-
                            A keyed hash of the value when it was first seen. Another value supersedes the
                            plan.
                          nullable: true
                          type: string
                        reason:
                          description: Required if the environment has no value yet, or Rotation.
                          enum:
                          - Required
                          - Rotation
                          type: string
                      required:
                      - reason
                      type: object
                    description: Every secret that the apply sends, by kind, key and pointer.
                    type: object
                  sent_at:
                    description: When the apply was last sent. Its outcome may be learnt much later.
                    format: date-time
                    nullable: true
                    type: string
                  source:
                    description: A hash of the document, prune and the environment.
                    type: string
                required:
                - inputs
                - intent
                - seal
                - source
                type: object
                x-kubernetes-map-type: atomic
              conditions:
                description: Ready, which says what the plan waits for or how it ended, and SecretRequired.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              expiresAt:
                description: When that id expires.
                format: date-time
                nullable: true
                type: string
              id:
                description: The environment's id for the plan. It changes when the plan is renewed.
                type: string
              observedGeneration:
                default: 0
                description: The generation that this status describes.
                format: int64
                type: integer
              phase:
                description: "Pending, Expired or Applying, and at the end Applied, Rejected, Superseded or Failed. An expired plan can still be approved: it is applied if planning again gives the same content."
                enum:
                - Pending
                - Expired
                - Applying
                - Applied
                - Rejected
                - Superseded
                - Failed
                - null
                nullable: true
                type: string
              secretsNeeded:
                description: How many secrets it sends, and how many of them are missing.
                type: string
            type: object
        required:
        - spec
        title: KeenauthPlan
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: keenauthapprovals.config.keenauth.com
spec:
  group: config.keenauth.com
  names:
    categories:
    - keenauth
    kind: KeenauthApproval
    plural: keenauthapprovals
    shortNames:
    - kaapproval
    singular: keenauthapproval
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.plan
      name: Plan
      type: string
    - jsonPath: .spec.decision
      name: Decision
      type: string
    - jsonPath: .spec.approver
      name: Approver
      type: string
    - jsonPath: .status.conditions[?(@.type=="Counted")].status
      name: Counts
      type: string
    - jsonPath: .status.conditions[?(@.type=="Counted")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Counted")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A decision on one KeenauthPlan in this namespace. The API server accepts it
          only from the approver named, who needs the verb approve on the KeenauthEnvironment.
        properties:
          spec:
            description: The decision. It never changes once it is written.
            properties:
              approver:
                description: Your user name, as kubectl auth whoami prints it.
                maxLength: 512
                minLength: 1
                type: string
              comment:
                description: Why. It is kept with the plan and in the audit record.
                maxLength: 1024
                type: string
              decision:
                description: Approve, or Reject, which is final for the plan.
                enum:
                - Approve
                - Reject
                type: string
              digest:
                description: The plan's spec.digest, which binds the decision to the plan's content.
                maxLength: 71
                pattern: ^sha256:[0-9a-f]{64}$
                type: string
              environment:
                description: "The plan's spec.environment: the KeenauthEnvironment as namespace/name."
                maxLength: 317
                pattern: ^[a-z0-9-]+/[a-z0-9.-]+$
                type: string
              plan:
                description: The KeenauthPlan's name.
                maxLength: 253
                minLength: 1
                type: string
            required:
            - approver
            - decision
            - digest
            - environment
            - plan
            type: object
            x-kubernetes-validations:
            - message: an approval never changes; create another
              rule: self == oldSelf
          status:
            default:
              observedGeneration: -1
            description: What the operator has seen. Only it writes here.
            nullable: true
            properties:
              conditions:
                description: Counted, which says whether the decision counts and, if not, why.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              observedGeneration:
                default: 0
                description: The generation that this status describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: KeenauthApproval
        type: object
    selectableFields:
    - jsonPath: .spec.plan
    served: true
    storage: true
    subresources:
      status: {}
