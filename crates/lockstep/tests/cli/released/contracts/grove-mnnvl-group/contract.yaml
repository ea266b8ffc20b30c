# Grove's mnnvl-group (from v0.1.0-alpha.9): an opt-in name for a multi-node NVLink domain, fixed at creation.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContract
metadata:
  name: grove-mnnvl-group
spec:
  targets:
  - {apiVersion: grove.io/v1alpha1, kind: PodCliqueSet}
  params:
    autoMNNVLEnabled: true # Grove's network.autoMNNVLEnabled
  fields:
  - name: setGroup
    path: metadata.annotations["grove.io/mnnvl-group"]
    updatePolicy: Immutable
    validations: &groupName
    - rule: self != ''
      message: must not be empty
    - rule: self == '' || type(self) == string && self.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
      message: '"{actual}" is not a valid DNS-1123 label'
    # createOnly, so that turning the flag off neither faults nor unfreezes the workloads that opted in.
    - rule: self == 'none' || params.autoMNNVLEnabled
      createOnly: true
      message: MNNVL is not enabled in the operator configuration; drop the annotation or set it to "none"

  # Items are paired by name, so the lists may be reordered, and a new item may bring its own group.
  - name: cliqueGroup
    path: spec.template.cliques[name=*].annotations["grove.io/mnnvl-group"]
    updatePolicy: Immutable
    validations: *groupName

  - name: scalingGroupGroup
    path: spec.template.podCliqueScalingGroups[name=*].annotations["grove.io/mnnvl-group"]
    updatePolicy: Immutable
    validations: *groupName
