# Objects for the facts that a filled-in object does not reach. They need not be valid: a webhook sees them first.
- apiVersion: v1
  kind: Pod
  metadata: {labels: {}, annotations: {empty: ""}}
  spec:
    hostNetwork: true
    serviceAccount: old
    unknown: 1
    nodeSelector: {}
    imagePullSecrets: []
    tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}]
    volumes: [{name: bare}, {name: sized, emptyDir: {sizeLimit: 0.0001}}]
    initContainers:
    - {name: a, image: nginx, resources: {limits: {cpu: 1}}, ports: [{containerPort: 81}]}
    containers:
    - {name: b, image: "nginx:latest", ports: [{containerPort: 80}], command: null}
    - {name: c, image: "nginx:1.27", resources: {limits: {cpu: 0.5, memory: 1024Mi}, requests: {cpu: 0.0001}}}
    - {name: d, image: "registry.example.com:5000/nginx"}
    - {name: e, image: "nginx@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
    - {name: f, image: "nginx:latest@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
- apiVersion: v1
  kind: ResourceQuota
  spec:
    hard: {a: 1.5Gi, b: 0.5Ki, c: "1000", d: 1500m, e: "12e6", f: "1.2e4", g: 1025Ki, h: -1500u, i: 0Gi, j: 2000M, k: 1.0001Ki, l: 100, m: "1.500", p: 1.5k}
- apiVersion: v1
  kind: LimitRange
  spec:
    limits:
    - {type: Container, max: {cpu: 2}, min: {cpu: 1, memory: 1Mi}}
    - {type: Pod, max: {cpu: 2}}
- {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}, {port: 81, targetPort: http}, {port: 82, targetPort: 0}]}}
- {apiVersion: v1, kind: Service, spec: {type: LoadBalancer, sessionAffinity: ClientIP}}
- {apiVersion: v1, kind: Service, spec: {type: NodePort}}
- {apiVersion: v1, kind: Service, spec: {externalIPs: [203.0.113.9]}}
- {apiVersion: v1, kind: Service, spec: {type: ExternalName}}
- {apiVersion: v1, kind: ReplicationController, spec: {template: {metadata: {labels: {app: a}}}}}
- {apiVersion: v1, kind: Namespace, metadata: {labels: {kubernetes.io/metadata.name: other}}}
- {apiVersion: v1, kind: Event, firstTimestamp: "2024-05-01T12:00:00.5+02:00", eventTime: "2024-05-01T12:00:00.000001Z"}
- {apiVersion: apps/v1, kind: Deployment}
- {apiVersion: apps/v1, kind: Deployment, spec: {strategy: {type: Recreate}, template: {spec: {containers: [{resources: {limits: {cpu: 1}}}]}}}}
- {apiVersion: apps/v1, kind: Deployment, spec: {strategy: {rollingUpdate: {maxSurge: 0}}}}
- {apiVersion: apps/v1, kind: DaemonSet}
- {apiVersion: apps/v1, kind: DaemonSet, spec: {updateStrategy: {type: OnDelete}}}
- {apiVersion: apps/v1, kind: StatefulSet}
- {apiVersion: apps/v1, kind: StatefulSet, spec: {updateStrategy: {type: RollingUpdate}}}
- {apiVersion: batch/v1, kind: Job, spec: {template: {metadata: {labels: {app: a}}}}}
- {apiVersion: batch/v1, kind: Job, metadata: {labels: {own: a}}, spec: {parallelism: 2, backoffLimitPerIndex: 1, template: {metadata: {labels: {app: a}}}}}
- {apiVersion: batch/v1, kind: CronJob}
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {behavior: {}}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {egress: []}}

# Go decodes none of these.
- {apiVersion: apps/v1, kind: Deployment, spec: {replicas: "3"}}
- {apiVersion: apps/v1, kind: Deployment, spec: {replicas: 1.5}}
- {apiVersion: apps/v1, kind: Deployment, spec: {replicas: 2147483648}}
- {apiVersion: apps/v1, kind: Deployment, spec: {paused: "true"}}
- {apiVersion: apps/v1, kind: Deployment, spec: {strategy: Recreate}}
- {apiVersion: apps/v1, kind: Deployment, spec: {strategy: {rollingUpdate: {maxSurge: 0.5}}}}
- {apiVersion: apps/v1, kind: Deployment, spec: {template: {metadata: {annotations: {a: 1}}}}}
- {apiVersion: v1, kind: Pod, spec: {containers: {name: a}}}
- {apiVersion: v1, kind: Pod, spec: {containers: [{args: [1]}]}}
- {apiVersion: v1, kind: ResourceQuota, spec: {hard: {cpu: 1GB}}}
- {apiVersion: v1, kind: ResourceQuota, spec: {hard: {cpu: true}}}
- {apiVersion: v1, kind: ConfigMap, binaryData: {a: not base64}}
- {apiVersion: v1, kind: Event, firstTimestamp: yesterday}
- {apiVersion: v1, kind: Event, eventTime: "2024-05-01T12:00:00Z"}
