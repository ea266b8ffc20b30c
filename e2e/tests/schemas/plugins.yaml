cluster:
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: other}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 5}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: other}, handler: other}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: usual, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
  provisioner: example.com/a
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: usual, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
  spec: {controller: example.com/a}

# An entry works if its value is stored, unless the object is `refused`, or has what the value was to prevent.
kinds:
- object: {apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: a}]}}
  cases:
  - {entry: {path: spec.priorityClassName, value: high}, refused: the integer value of priority}
  - {entry: {path: spec.priority, value: 5}}
  - {entry: {path: spec.preemptionPolicy, value: Never}}
  - {entry: {path: spec.serviceAccountName, value: other}}
  - {entry: {path: spec.serviceAccountName, value: other, updatePolicy: Derived}}
  - {entry: {path: spec.automountServiceAccountToken, value: false}, butHas: spec.containers.0.volumeMounts}
  - {entry: {path: spec.tolerations, value: [{key: a, operator: Exists}]}}
  - {entry: {path: spec.runtimeClassName, value: other}}
- object:
    apiVersion: v1
    kind: PersistentVolumeClaim
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  cases:
  - {entry: {path: spec.storageClassName, value: other}}
  - {entry: {path: spec.storageClassName, value: other, updatePolicy: Derived}}
- object:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}
  cases:
  - {entry: {path: spec.ingressClassName, value: other}}
  - {entry: {path: spec.ingressClassName, value: other, updatePolicy: Derived}}
