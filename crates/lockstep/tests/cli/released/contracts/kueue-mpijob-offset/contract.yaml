# Kueue's pod-index-offset on an MPIJob. A launcher that runs as a worker takes rank 0, so the workers start at 1.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContract
metadata:
  name: kueue-mpijob-offset
spec:
  targets:
  - {apiVersion: kubeflow.org/v2beta1, kind: MPIJob}
  params:
    topologyAwareScheduling: true # Kueue's feature gate; when off, nothing is written or checked
  fields:
  # Derived, not Immutable: an update is compared with what a new job would get, so a wrong offset can be repaired.
  - name: workerOffset
    path: spec.mpiReplicaSpecs.Worker.template.metadata.annotations["kueue.x-k8s.io/pod-index-offset"]
    when: |-
      params.topologyAwareScheduling
        && object.?spec.?runLauncherAsWorker.orValue(false) == true
        && object.?spec.?mpiReplicaSpecs.?Launcher.hasValue()
        && object.?spec.?mpiReplicaSpecs.?Worker.hasValue()
    # Kueue ranks the pods of a group together, so the workers of a grouped launcher get no offset.
    valueExpression: |-
      object.spec.mpiReplicaSpecs.Launcher.?template.?metadata.?annotations[?'kueue.x-k8s.io/podset-group-name'].hasValue()
        ? null : '1'
    updatePolicy: Derived
    message: must be "{expected}", the value the defaulting webhook would set

  - name: offsetFormat
    path: spec.mpiReplicaSpecs[*].template.metadata.annotations["kueue.x-k8s.io/pod-index-offset"]
    when: params.topologyAwareScheduling
    validations:
    - rule: "!('kueue.x-k8s.io/podset-group-name' in parent)"
      reason: Forbidden
      message: may not be set when 'kueue.x-k8s.io/podset-group-name' is specified
    # Kueue parses a signed 32-bit integer, so +1, 01 and -0 pass. A grouped template gets only the error above.
    - rule: |-
        'kueue.x-k8s.io/podset-group-name' in parent
          || type(self) == string && self.matches('^([+]?0*[0-9]{1,10}|-0+)$') && int(self) <= 2147483647
      message: must be a non-negative integer
