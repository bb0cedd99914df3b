# Generated from src/crd by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
