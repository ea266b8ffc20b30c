# A valid `spec` for each kind that has a status.
Pod: &pod {containers: [{name: a, image: a}]}
Deployment: &workload
  selector: {matchLabels: {app: a}}
  template: &template {metadata: {labels: {app: a}}, spec: *pod}
DaemonSet: *workload
ReplicaSet: *workload
StatefulSet: *workload
ReplicationController: {template: *template}
Job: &job {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
CronJob: {schedule: "@daily", jobTemplate: {spec: *job}}
HorizontalPodAutoscaler: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}
FlowSchema: {priorityLevelConfiguration: {name: a}}
PriorityLevelConfiguration: {type: Limited, limited: {limitResponse: {type: Reject}}}
Ingress: {defaultBackend: {service: {name: a, port: {number: 80}}}}
ServiceCIDR: {cidrs: [198.51.100.0/24]}
PodDisruptionBudget: {minAvailable: 1}
ResourceClaim: {}
VolumeAttachment: {attacher: a, nodeName: a, source: {persistentVolumeName: a}}
Namespace: {}
PersistentVolume: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}
PersistentVolumeClaim: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
ResourceQuota: {}
Service: {ports: [{port: 80}]}
