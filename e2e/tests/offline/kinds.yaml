# For each namespace: a contract, an object, the values that a JSON pointer may get (null removes it), and what is
# replaced after the create. Each value is one that Go's own validation of a built-in kind lets pass.

deployments:
  updates: [object, status, object]
  contract:
    targets: [{apiVersion: apps/v1, kind: Deployment}]
    subresources: [status]
    fields:
    - &made {name: made, path: metadata.name, required: true, validations: [{rule: size(self) < 63}]}
    - {name: origin, path: metadata.labels.origin, valueExpression: "has(object.metadata.name) ? 'named' : 'made'"}
    - {name: history, path: spec.revisionHistoryLimit, value: 3, validations: [{rule: self <= 10}]}
    - {name: replicas, path: spec.replicas, required: true, validations: [{rule: self > 0}]}
    - {name: ready, path: spec.minReadySeconds, value: 5, updatePolicy: Immutable}
    - {name: note, path: metadata.annotations.note, updatePolicy: SetOnce}
    - {name: counted, path: status.collisionCount, validations: [{rule: self < 5}]}
    - {name: probe, path: "spec.template.spec.containers[name=*].livenessProbe", value: {exec: {command: ["true"]}}}
    - {name: period, path: "spec.template.spec.containers[name=*].livenessProbe.periodSeconds", required: true}
    - {name: cpu, path: "spec.template.spec.containers[name=*].resources.requests.cpu", value: "0.25", validations: [{rule: "self.endsWith('m')"}]}
    - {name: pull, path: "spec.template.spec.containers[name=*].imagePullPolicy", validations: [{rule: self != 'Always'}]}
  base:
    apiVersion: apps/v1
    kind: Deployment
    spec:
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: main, image: "app:1"}]}}
  edits:
    /metadata/annotations/note: [a, b, null]
    /spec/replicas: [0, 2, "2", null]
    /spec/replicaz: [1]
    /spec/paused: [false, true]
    /spec/revisionHistoryLimit: [0, 11, null]
    /spec/minReadySeconds: [0, 7, null]
    /spec/strategy: [{}, {type: Recreate}, {rollingUpdate: {maxSurge: 1}}]
    /spec/template/spec/containers/0/image: [app, "app:2", "app:latest"]
    /spec/template/spec/containers/0/ports: [[], [{containerPort: 80}]]
    /spec/template/spec/containers/0/resources: [{}, {requests: {cpu: 0.5}}, {requests: {cpu: 2}}, {requests: {cpu: much}}]
    /status/collisionCount: [1, 9]

cronjobs:
  updates: [object]
  contract:
    targets: [{apiVersion: batch/v1, kind: CronJob}]
    fields:
    # Go refuses a longer name.
    - {name: made, path: metadata.name, validations: [{rule: size(self) <= 52}]}
    - {name: overlap, path: spec.concurrencyPolicy, value: Forbid, updatePolicy: Immutable}
    - {name: kept, path: spec.successfulJobsHistoryLimit, validations: [{rule: self <= 3}]}
    - {name: retries, path: spec.jobTemplate.spec.backoffLimit, value: 0, updatePolicy: Derived}
  base:
    apiVersion: batch/v1
    kind: CronJob
    spec:
      schedule: "@daily"
      jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: app}]}}}}
  edits:
    /spec/concurrencyPolicy: [Allow, Replace, "", null]
    /spec/successfulJobsHistoryLimit: [0, 5, null]
    /spec/suspend: [true, false, maybe]
    /spec/jobTemplate/spec/backoffLimit: [0, 4, null]
    /spec/jobTemplate/spec/template/spec/volumes: [[{name: v}], [{name: v, configMap: {name: c}}]]

pods:
  updates: []
  contract:
    targets: [{apiVersion: v1, kind: Pod}]
    fields:
    - *made
    - {name: memory, path: "spec.containers[name=*].resources.limits.memory", value: 0.5Gi}
    - {name: requested, path: "spec.containers[name=*].resources.requests.memory", required: true}
    - {name: restarts, path: spec.restartPolicy, validations: [{rule: self != 'Never'}]}
    - {name: patience, path: "spec.tolerations[*].tolerationSeconds", validations: [{rule: self >= 60}]}
  base: {apiVersion: v1, kind: Pod, spec: {containers: [{name: main, image: app}]}}
  edits:
    /spec/restartPolicy: [Never, OnFailure, null]
    /spec/hostNetwork: [true, false]
    /spec/containers/0/ports: [[{containerPort: 80}]]
    /spec/containers/0/resources: [{limits: {memory: 1024Mi}}, {requests: {cpu: 0.0001}}]
    /spec/tolerations: [[], [{operator: Exists}], [{key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]]

configmaps:
  updates: [object, object]
  contract:
    targets: [{apiVersion: v1, kind: ConfigMap}]
    fields:
    - *made
    - {name: mode, path: data.mode, value: safe, updatePolicy: Immutable, onRemoval: Restore}
    - {name: short, path: "data[*]", validations: [{rule: size(self) < 6}]}
  base: {apiVersion: v1, kind: ConfigMap}
  edits:
    /data/mode: [fast, "", null]
    /data/other: [a, too long, 1]
    /binaryData/blob: [YQ==, "?"]
    /metadata/labels: [{}, {a: b}, {a: b c}, {a/b/c: d}, {example.com/a: ""}]
    /metadata/annotations/Some Key: [a]

autoscalers:
  updates: [object]
  contract:
    targets: [{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}]
    fields:
    - {name: floor, path: spec.minReplicas, validations: [{rule: self * 4 >= parent.maxReplicas}]}
    - {name: calm, path: spec.behavior.scaleDown.stabilizationWindowSeconds, value: 60}
    - {name: policies, path: spec.behavior.scaleUp.policies, required: true}
  base:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, maxReplicas: 4}
  edits:
    /spec/minReplicas: [2, null]
    /spec/maxReplicas: [3, 8, 12]
    /spec/behavior: [{scaleUp: {selectPolicy: Min}}, {scaleDown: {stabilizationWindowSeconds: 0}}]

gadgets:
  updates: [object, status, object]
  crd:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: gadgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Gadget, plural: gadgets}
      versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}}
        schema:
          openAPIV3Schema:
            type: object
            properties:
              status: {type: object, properties: {phase: {type: string, enum: [Up, Down]}}}
              spec:
                type: object
                x-kubernetes-validations: [{rule: "!has(self.most) || self.size <= self.most", message: too big}]
                properties:
                  size: {type: integer, default: 1, minimum: 0}
                  most: {type: integer}
                  tier: {type: string, enum: [gold, silver, tin]}
                  zone: {type: string, pattern: "^[a-z]+$", x-kubernetes-validations: [{rule: self == oldSelf}]}
                  note: {type: string, nullable: true, maxLength: 5}
                  disk:
                    type: object
                    required: [class]
                    properties: {class: {type: string}, encrypted: {type: boolean, default: true}}
                  ports:
                    type: array
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys: [name]
                    items:
                      type: object
                      required: [name]
                      properties: {name: {type: string}, number: {type: integer}, protocol: {type: string, default: TCP}}
  contract:
    targets: [{apiVersion: example.com/v1, kind: Gadget}]
    subresources: [status]
    fields:
    - *made
    - {name: size, path: spec.size, value: 2, validations: [{rule: self < 50}]}
    - {name: tier, path: spec.tier, value: silver, updatePolicy: Immutable}
    - {name: class, path: spec.disk.class, value: fast}
    - {name: encrypted, path: spec.disk.encrypted, required: true, validations: [{rule: self}]}
    - {name: number, path: "spec.ports[name=*].number", value: 80}
    - {name: protocol, path: "spec.ports[name=*].protocol", validations: [{rule: self == 'TCP'}]}
    - {name: phase, path: status.phase, updatePolicy: SetOnce, validations: [{rule: self == 'Up'}]}
    # The schema lacks it, so the validator sees a default that is never stored.
    - {name: stray, path: spec.stray, when: "object.spec.size == 3", value: 1, required: true}
  base: {apiVersion: example.com/v1, kind: Gadget, spec: {ports: [{name: web}]}}
  edits:
    /spec/size: [0, 3, 100, null]
    /metadata/labels/a: [b, -b]
    /spec/most: [2]
    /spec/zone: [east, west]
    /spec/disk: [{}, {encrypted: false}, null]
    /spec/ports: [[{name: a}, {name: b, protocol: UDP}], [{name: a}, {name: a}], [{name: b}, {name: web}]]
    /status/phase: [Up, Down, Gone]

gizmos:
  updates: [object, scale]
  crd:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: gizmos.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Gizmo, plural: gizmos}
      versions:
      - &version
        name: v1
        served: true
        storage: true
        subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
              status: {type: object, x-kubernetes-preserve-unknown-fields: true}
      - {<<: *version, name: v1beta1, storage: false}
  contract:
    targets: [{apiVersion: example.com/v1beta1, kind: Gizmo}]
    subresources: [scale]
    fields:
    - {name: seen, path: spec.seenAs, valueExpression: object.apiVersion}
    - {name: replicas, path: spec.replicas, validations: [{rule: self < 5}]}
    - {name: tier, path: spec.tier, updatePolicy: Immutable}
  base: {apiVersion: example.com/v1, kind: Gizmo, spec: {replicas: 1}}
  edits:
    /spec/replicas: [2, 3, 9]
    /spec/tier: [gold, tin]
    /status/phase: [Up]
