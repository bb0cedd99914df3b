# Generated from src/crd by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
