# In place of the two webhooks for JobSets of kubernetes-sigs/jobset. Its webhooks for Pods are not replaced.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContract
metadata:
  name: jobset
spec:
  targets: [{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet}]
  # Set these as the controller's feature gates are set.
  params: {inPlaceRestart: false, restartJob: false, elastic: false}

  variables:
  - {name: jobs, expression: "object.spec.?replicatedJobs.orValue([])"}
  - {name: jobNames, expression: "variables.jobs.map(job, job.name)"}
  - {name: pods, expression: "variables.jobs.map(job, job.template.?spec.template.spec).unwrapOpt()"}
  - {name: containers, expression: "variables.pods.map(pod, [?pod.?containers, ?pod.?initContainers]).flatten(2)"}
  - {name: ruleNames, expression: "object.spec.failurePolicy.rules.map(rule, rule.?name.orValue(''))"}
  - {name: coordinator, expression: "variables.jobs.filter(job, job.name == fields.coordinatorJob).first()"}
  - {name: isSuspended, expression: "object.spec.?suspend.orValue(false)"}
  - name: hasEnded
    expression: object.?status.conditions.orValue([]).exists(it, it.type in ['Completed', 'Failed'] && it.status == 'True')
  - name: claimNames
    expression: object.spec.volumeClaimPolicies.map(policy, policy.?templates.orValue([]).map(it, it.?metadata.name.orValue('')))
  - name: existingClaims
    expression: >-
      variables.claimNames.flatten().distinct().transformMapEntry(i, name,
      {?name: lookup('v1', 'PersistentVolumeClaim', object.metadata.namespace, name + '-' + object.metadata.name)})

  fields:
  - {name: successPolicy, path: spec.successPolicy, value: {operator: All}, defaultOnUpdate: true}
  - {name: startupPolicy, path: spec.startupPolicy, value: {startupPolicyOrder: AnyOrder}, defaultOnUpdate: true}
  - {name: hostnames, path: spec.network.enableDNSHostnames, value: true, defaultOnUpdate: true}
  - {name: notReadyAddresses, path: spec.network.publishNotReadyAddresses, value: true, defaultOnUpdate: true}
  - name: subdomain
    path: spec.network.subdomain
    emptyIsAbsent: true
    validations:
    - &isLabel
      rule: "!format.dns1035Label().validate(self).hasValue()"
      message: must be a DNS-1035 label of at most 63 characters
  - name: managedBy
    path: spec.managedBy
    updatePolicy: Immutable
    validations:
    - rule: self.matches("^[^/]+/[\\w/.~%!$&'()*+,;=:-]+$") && !format.dns1123Subdomain().validate(self.split('/')[0]).hasValue()
      message: must be a domain and a path, such as example.com/controller
    - {rule: size(self) <= 63, message: must have at most 63 characters}
  - name: successTargets
    path: spec.successPolicy.targetReplicatedJobs[*]
    validations: &namesAJob
    - {rule: self in variables.jobNames, message: "no replicated job is named '{actual}'"}

  # The replicated jobs.
  - {name: replicas, path: "spec.replicatedJobs[name=*].replicas", absentMeans: 1}
  - {name: completionMode, path: "spec.replicatedJobs[name=*].template.spec.completionMode", value: Indexed}
  - {name: restartPolicy, path: "spec.replicatedJobs[name=*].template.spec.template.spec.restartPolicy", value: OnFailure}
  - {name: groupName, path: "spec.replicatedJobs[name=*].groupName", validations: [*isLabel]}
  - name: job
    path: spec.replicatedJobs[name=*]
    validations:
    - rule: self.replicas * self.template.?spec.parallelism.orValue(1) <= 2147483647
      messageExpression: "'%s would run more than 2147483647 pods'.format([key])"
    - rule: "!format.dns1035Label().validate('%s-%s-%d'.format([object.metadata.name, key, self.replicas - 1])).hasValue()"
      messageExpression: "'the Jobs of %s need names that are DNS-1035 labels of at most 63 characters'.format([key])"
      createOnly: true
  - name: indexedJob
    path: spec.replicatedJobs[name=*].template
    when: parent.template.?spec.completionMode == optional.of('Indexed') && has(parent.template.spec.completions)
    validations:
    - rule: size('%s-%s-%d-%d-xxxxx'.format([object.metadata.name, key, parent.replicas - 1, self.spec.completions - 1])) <= 63
      messageExpression: "'the pods of %s would have names of more than 63 characters'.format([key])"
      createOnly: true
  - name: dependsOn
    path: spec.replicatedJobs[*].dependsOn
    validations:
    - {rule: "self.all(it, it.name in variables.jobNames.slice(0, key))", message: may only name jobs that come earlier in the list}

  # What an update may change of them: the placement while suspended, and the size if elastic.
  - name: jobs
    path: spec.replicatedJobs
    updatePolicy: Immutable
    except:
    - "[*].template.spec.parallelism"
    - "[*].template.spec.completions"
    - "[*].template.spec.template.metadata.annotations"
    - "[*].template.spec.template.metadata.labels"
    - "[*].template.spec.template.spec.nodeSelector"
    - "[*].template.spec.template.spec.tolerations"
    - "[*].template.spec.template.spec.schedulingGates"
  - name: placement
    path: spec.replicatedJobs[name=*].template.spec.template
    updatePolicy: Immutable
    when: "!variables.isSuspended"
    unless: variables.isSuspended
  - name: size
    path: spec.replicatedJobs[name=*].template.spec
    updatePolicy: Immutable
    except: [template]
    unless: params.elastic && parent.spec.?completionMode.orValue('') == 'Indexed' && !variables.hasEnded
  - name: parallelism
    path: spec.replicatedJobs[name=*].template.spec.parallelism
    validations: &scalesEvenly
    - {rule: self >= 1, message: cannot be scaled below 1, updateOnly: true}
    - rule: parent.?parallelism.orValue(self) == parent.?completions.orValue(self)
      message: parallelism and completions must be scaled together
      updateOnly: true
  - {name: completions, path: "spec.replicatedJobs[name=*].template.spec.completions", validations: *scalesEvenly}

  # The failure policy.
  - name: restartStrategy
    path: spec.failurePolicy.restartStrategy
    validations:
    - {rule: "self != 'InPlaceRestart' || params.inPlaceRestart", message: needs the InPlaceRestart feature gate, createOnly: true}
  - name: inPlaceJob
    path: spec.replicatedJobs[name=*].template.spec
    when: params.inPlaceRestart && fields.restartStrategy == 'InPlaceRestart'
    validations:
    - {rule: "self.?backoffLimit.orValue(0) == 2147483647", message: "to restart in place, backoffLimit must be 2147483647"}
    - {rule: "self.?podReplacementPolicy.orValue('') == 'Failed'", message: "to restart in place, podReplacementPolicy must be Failed"}
    - rule: has(self.completions) && self.?parallelism == self.?completions
      message: to restart in place, parallelism and completions must be set and equal
  - name: ruleAction
    path: spec.failurePolicy.rules[*].action
    when: parent.?action.orValue('') in ['RestartJob', 'RestartJobAndIgnoreMaxRestarts']
    validations:
    - {rule: params.restartJob, message: "{actual} needs the RestartJob feature gate", createOnly: true}
    - {rule: "variables.jobs.all(job, job.replicas <= 1024)", message: "{actual} works only with at most 1024 replicas of each job"}
  - name: ruleName
    path: spec.failurePolicy.rules[*].name
    emptyIsAbsent: true
    valueExpression: "'failurePolicyRule' + string(key)"
    defaultOnUpdate: true
    required: true
    validations:
    - {rule: size(self) <= 128, message: must have at most 128 characters}
    - rule: self.matches('^[A-Za-z]([\\w,:]*\\w)?$')
      message: "'{actual}' must start with a letter, go on with letters, digits, '_', ',' or ':', and end in neither of the last two"
    - {rule: variables.ruleNames.indexOf(self) == key, message: "an earlier rule is named '{actual}' too"}
  - {name: ruleTargets, path: "spec.failurePolicy.rules[*].targetReplicatedJobs[*]", validations: *namesAJob}
  - name: ruleReasons
    path: spec.failurePolicy.rules[*].onJobFailureReasons[*]
    validations:
    - rule: self in ['BackoffLimitExceeded', 'DeadlineExceeded', 'FailedIndexes', 'MaxFailedIndexesExceeded', 'PodFailurePolicy']
      message: no Job fails for the reason '{actual}'

  # The coordinator.
  - {name: coordinatorJob, path: spec.coordinator.replicatedJob, validations: *namesAJob}
  - {name: jobIndex, path: spec.coordinator.jobIndex, absentMeans: 0}
  - {name: podIndex, path: spec.coordinator.podIndex, absentMeans: 0}
  - name: coordinator
    path: spec.coordinator
    when: variables.coordinator.hasValue()
    validations:
    - rule: self.jobIndex >= 0 && self.jobIndex < variables.coordinator.value().replicas
      messageExpression: "'%s has no Job with the index %d'.format([self.replicatedJob, self.jobIndex])"
    - rule: variables.coordinator.?template.spec.completionMode.orValue('') == 'Indexed'
      message: its job must be Indexed
    - rule: self.podIndex >= 0 && self.podIndex < variables.coordinator.?template.spec.completions.orValue(0)
      messageExpression: "'the completions of %s give it no pod with the index %d'.format([self.replicatedJob, self.podIndex])"
      createOnly: true
    - rule: >-
        !format.labelValue().validate('%s-%s-%d-%d.%s'.format([object.metadata.name, self.replicatedJob, self.jobIndex, self.podIndex,
        fields.?subdomain.orValue(object.metadata.name)])).hasValue()
      message: its address becomes a label's value, so it must have at most 63 characters
      createOnly: true

  # The volume claims.
  - {name: retention, path: "spec.volumeClaimPolicies[*].retentionPolicy", value: {whenDeleted: Delete}, defaultOnUpdate: true}
  - name: claimName
    path: spec.volumeClaimPolicies[*].templates[*].metadata.name
    required: true
    validations:
    - {rule: "variables.claimNames.flatten().existsOne(name, name == self)", message: "another template is named '{actual}' too"}
    - {rule: "!format.dns1123Subdomain().validate(self).hasValue()", message: must be a DNS-1123 subdomain}
    - {rule: size(self + '-' + object.metadata.name) <= 63, message: with the JobSet's name it must have at most 63 characters}
    - rule: variables.pods.all(pod, pod.?volumes.orValue([]).all(volume, volume.name != self))
      message: a pod template has a volume named '{actual}' already
    - rule: variables.containers.exists(container, container.?volumeMounts.orValue([]).exists(mount, mount.name == self))
      message: no container mounts '{actual}'
  - name: claim
    path: spec.volumeClaimPolicies[*].templates[*]
    validations:
    - rule: variables.existingClaims[?self.metadata.name].optMap(claim, claim.?spec == self.?spec).orValue(true)
      message: its claim exists already, with another spec
      createOnly: true
  - name: claimPolicy
    path: spec.volumeClaimPolicies[*]
    validations:
    - rule: >-
        self.?retentionPolicy.whenDeleted.orValue('') == 'Retain'
        || !variables.claimNames[key].exists(name, name in variables.existingClaims)
      message: one of its claims exists already, so retentionPolicy.whenDeleted must be Retain
      createOnly: true
