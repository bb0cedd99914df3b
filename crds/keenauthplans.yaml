# Generated from src/crd by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
