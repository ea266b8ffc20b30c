# In place of the two webhooks for LeaderWorkerSets of kubernetes-sigs/lws. Its webhooks for Pods are not replaced.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContract
metadata:
  name: leaderworkerset
spec:
  targets: [{apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet}]
  subresources: [scale]
  variables:
  - {name: rolling, expression: object.spec.rolloutStrategy.rollingUpdateConfiguration}
  - {name: surge, expression: "scaledIntOrPercent(variables.rolling.?maxSurge.orValue(0), fields.replicas, true)"}
  - {name: workersDivide, expression: (fields.size - 1) % fields.subGroupSize == 0}

  fields:
  - name: name
    path: metadata.name
    validations:
    - {rule: "!format.dns1035Label().validate(self).hasValue()", message: "must be a DNS-1035 label, as it names a Service"}
  - name: restartPolicy
    path: spec.leaderWorkerTemplate.restartPolicy
    emptyIsAbsent: true
    value: RecreateGroupOnPodRestart
    defaultOnUpdate: true
    rewrite: "self == 'Default' ? 'None' : self"
  - {name: subdomainPolicy, path: spec.networkConfig.subdomainPolicy, value: Shared, defaultOnUpdate: true, required: true}
  - name: replicas
    path: spec.replicas
    absentMeans: 1
    validations:
    - {rule: self >= 0 && self <= 1000000, message: must be from 0 to 1000000}
    - {rule: self * fields.size <= 2147483647, messageExpression: "'%d groups of %d are too many pods'.format([self, fields.size])"}
  - name: size
    path: spec.leaderWorkerTemplate.size
    absentMeans: 1
    validations:
    - &isPositive {rule: self >= 1, message: must be at least 1}

  # Rolling updates.
  - {name: strategy, path: spec.rolloutStrategy.type, emptyIsAbsent: true, value: RollingUpdate, defaultOnUpdate: true}
  - name: rollingUpdate
    path: spec.rolloutStrategy.rollingUpdateConfiguration
    when: fields.strategy == 'RollingUpdate'
    value: {maxUnavailable: 1, maxSurge: 0, partition: 0}
    defaultOnUpdate: true
  - name: maxSurge
    path: spec.rolloutStrategy.rollingUpdateConfiguration.maxSurge
    validations:
    - &isShare
      rule: "type(self) == int ? self >= 0 : self.matches('^0*(100|[0-9]{1,2})%$')"
      message: must be a number that is not negative, or a percentage up to 100%
  - name: maxUnavailable
    path: spec.rolloutStrategy.rollingUpdateConfiguration.maxUnavailable
    validations:
    - *isShare
    - rule: fields.replicas == 0 || scaledIntOrPercent(self, fields.replicas, false) != 0 || variables.surge != 0
      message: comes to 0, as maxSurge does, so no update could make progress
  - name: partition
    path: spec.rolloutStrategy.rollingUpdateConfiguration.partition
    validations:
    - {rule: self >= 0, message: must not be negative}

  # Subgroups.
  - {name: subGroupSize, path: spec.leaderWorkerTemplate.subGroupPolicy.subGroupSize, updatePolicy: Immutable, validations: [*isPositive]}
  - name: subGroups
    path: spec.leaderWorkerTemplate.subGroupPolicy.subGroupSize
    when: fields.?subGroupSize.orValue(0) >= 1
    validations:
    - {rule: self <= fields.size, messageExpression: "'must be at most the size, %d'.format([fields.size])"}
    - {rule: variables.workersDivide || fields.size % self == 0, message: "must divide the size, or the size less the leader"}
    - rule: variables.workersDivide || parent.?subGroupPolicyType.orValue('') != 'LeaderExcluded'
      message: must divide the size less the leader, who is excluded
  - name: subGroupTopology
    path: metadata.annotations["leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology"]
    validations:
    - {rule: has(object.spec.leaderWorkerTemplate.subGroupPolicy), message: needs a subGroupPolicy}
