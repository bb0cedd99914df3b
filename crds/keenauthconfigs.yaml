# Generated from src/crd by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
