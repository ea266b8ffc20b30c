apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.count}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              tier: {type: string}
              color: {type: string, enum: [red, blue]}
              size: {type: integer, minimum: 1, maximum: 9}
              ratio: {type: number}
              tags: {type: array, items: {type: string}}
              zone: {type: string, pattern: '^[a-z]+$'}
              mode: {type: string, default: fast}
              network: {type: object, properties: {dns: {type: boolean, default: true}}}
              owner: {type: object, required: [team], properties: {team: {type: string}, desk: {type: string}}}
              paused: {type: boolean}
              replicas: {type: integer}
              cpu: {x-kubernetes-int-or-string: true}
              limits: {type: object, additionalProperties: {type: string}}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              parts:
                type: array
                items:
                  type: object
                  properties: {name: {type: string}, role: {type: string}}
          status:
            type: object
            properties: {tier: {type: string}, count: {type: integer}}
