# Kueue's pod-index-offset on a LeaderWorkerSet. A leader with its own template takes rank 0, so the workers start at 1.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContract
metadata:
  name: kueue-leaderworkerset-offset
spec:
  targets:
  - {apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet}
  params:
    topologyAwareScheduling: true # Kueue's feature gate; when off, nothing is written or checked
  fields:
  - name: workerOffset
    path: spec.leaderWorkerTemplate.workerTemplate.metadata.annotations["kueue.x-k8s.io/pod-index-offset"]
    when: |-
      params.topologyAwareScheduling
        && object.?metadata.?labels[?'kueue.x-k8s.io/queue-name'].orValue('') != ''
        && object.?spec.?leaderWorkerTemplate.?leaderTemplate.hasValue()
        && !('kueue.x-k8s.io/podset-group-name' in parent)
    value: "1"
    updatePolicy: Derived
    # The user's manifest never had the offset, so `kubectl replace` drops it.
    onRemoval: Restore
    message: must be "{expected}", the value the defaulting webhook would set

  - name: workerOffsetFormat
    path: spec.leaderWorkerTemplate.workerTemplate.metadata.annotations["kueue.x-k8s.io/pod-index-offset"]
    when: params.topologyAwareScheduling
    validations: &format
    - rule: "!('kueue.x-k8s.io/podset-group-name' in parent)"
      reason: Forbidden
      message: may not be set when 'kueue.x-k8s.io/podset-group-name' is specified
    # Kueue parses a signed 32-bit integer, so +1, 01 and -0 pass. A grouped template gets only the error above.
    - rule: |-
        'kueue.x-k8s.io/podset-group-name' in parent
          || type(self) == string && self.matches('^([+]?0*[0-9]{1,10}|-0+)$') && int(self) <= 2147483647
      message: must be a non-negative integer

  - name: leaderOffsetFormat
    path: spec.leaderWorkerTemplate.leaderTemplate.metadata.annotations["kueue.x-k8s.io/pod-index-offset"]
    when: params.topologyAwareScheduling
    validations: *format
