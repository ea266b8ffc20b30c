# Objects that the API server defaults, allocates for, converts or respells.
apiVersion: v1
kind: List
items:
- apiVersion: example.com/v1
  kind: Widget
  metadata: {name: numbers}
  spec: {odd: 9007199254740993, lowest: -9223372036854775808, huge: 1.0e+21, wide: 18446744073709551615, tenth: 0.1,
    whole: 1.0, tiny: 5.0e-324, long: 0.30000000000000004, none: null, empty: {}, text: "<&> \u2028 é"}
- apiVersion: v1
  kind: Pod
  metadata: {name: web}
  spec: &pod
    restartPolicy: Always
    containers: &containers
    - {name: web, image: web, ports: [{containerPort: 80}], resources: {limits: {cpu: 0.5, memory: 1024Mi}}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec: &workload
    selector: {matchLabels: {app: web}}
    template: {metadata: {labels: {app: web}}, spec: *pod}
- {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web}, spec: *workload}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: web}
  spec:
    <<: *workload
    serviceName: web
    volumeClaimTemplates:
    - metadata: {name: data}
      spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1.5Gi}}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: once}
  spec: &job {template: {spec: {restartPolicy: Never, containers: *containers}}}
- {apiVersion: batch/v1, kind: CronJob, metadata: {name: daily}, spec: {schedule: "@daily", jobTemplate: {spec: *job}}}
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: *claim}
- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
- {apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {clusterIP: None}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: fixed}, immutable: true, binaryData: {a: AAH/}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: leaving, finalizers: [example.com/hold]}}
- {apiVersion: v1, kind: Secret, metadata: {name: password}, stringData: {a: b}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
- {apiVersion: v1, kind: Node, metadata: {name: node}}
- {apiVersion: v1, kind: Event, metadata: {name: started}, involvedObject: {kind: Pod, name: web, namespace: shop}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: web}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
    maxReplicas: 3
    behavior: {scaleDown: {stabilizationWindowSeconds: 5}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 50%, selector: {}}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed}, spec: {podSelector: {}}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "odd name?a=b#c"}}
