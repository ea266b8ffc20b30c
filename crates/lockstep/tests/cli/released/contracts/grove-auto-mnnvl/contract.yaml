# Grove's auto-mnnvl (v0.1.0-alpha.7 and alpha.8): a new GPU workload opts in to multi-node NVLink, for its lifetime.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContract
metadata:
  name: grove-auto-mnnvl
spec:
  targets:
  - {apiVersion: grove.io/v1alpha1, kind: PodCliqueSet}
  params:
    autoMNNVLEnabled: true # Grove's network.autoMNNVLEnabled
  fields:
  - name: autoMNNVL
    path: metadata.annotations["grove.io/auto-mnnvl"]
    # A GPU workload has a container or init container with a limit or request of nvidia.com/gpu that is not zero.
    valueExpression: |-
      params.autoMNNVLEnabled
        && cel.bind(cliques, object.?spec.?template.?cliques.orValue([]), type(cliques) == list && cliques.exists(clique,
          [?clique.?spec.?podSpec.?containers, ?clique.?spec.?podSpec.?initContainers].exists(containers,
            type(containers) == list && containers.exists(c,
              [?c.?resources.?limits[?'nvidia.com/gpu'], ?c.?resources.?requests[?'nvidia.com/gpu']].exists(gpus,
                type(gpus) in [int, double, string] && isQuantity(string(gpus)) && quantity(string(gpus)).sign() != 0)))))
        ? 'enabled' : null
    # Immutable, not Derived: a user may opt out, and a workload from before the flag stays without the annotation.
    updatePolicy: Immutable
    validations:
    - rule: self in ['enabled', 'disabled']
      message: must be "enabled" or "disabled"
    # createOnly, so that turning the flag off neither faults nor unfreezes the workloads that opted in.
    - rule: self != 'enabled' || params.autoMNNVLEnabled
      createOnly: true
      message: MNNVL is not enabled in the operator configuration; drop the annotation or set it to "disabled"
