apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: contract.yaml
base:
  apiVersion: grove.io/v1alpha1
  kind: PodCliqueSet
  metadata: {name: trainer, namespace: research}
  spec:
    template:
      cliques:
      - name: learner
        spec:
          podSpec:
            containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]
cases:
- name: a new workload with a GPU limit opts in
  create: {}
  expect: {allowed: true, warnings: [], patch: {metadata: {annotations: {grove.io/auto-mnnvl: enabled}}}}

- name: the user may opt out
  create: {metadata: {annotations: {grove.io/auto-mnnvl: disabled}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: the user may opt in
  create: {metadata: {annotations: {grove.io/auto-mnnvl: enabled}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a workload with no GPU is left alone
  create: {spec: {template: {cliques: [{name: router, spec: {podSpec: {containers: [{name: main}]}}}]}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a workload with no GPU may opt in
  create:
    metadata: {annotations: {grove.io/auto-mnnvl: enabled}}
    spec: {template: {cliques: [{name: router, spec: {podSpec: {containers: [{name: main}]}}}]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: with the flag off, a GPU workload is left alone
  params: {autoMNNVLEnabled: false}
  create: {}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: with the flag off, so is one with no GPU
  params: {autoMNNVLEnabled: false}
  create: {spec: {template: {cliques: [{name: router, spec: {podSpec: {containers: [{name: main}]}}}]}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a GPU workload from before the flag is not mutated, and can be deleted
  steps:
  - stored: {metadata: {finalizers: [grove.io/podcliqueset.grove.io]}}
    update: {spec: {replicas: 2}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - delete: true
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {metadata: {finalizers: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: nor is it mutated with the flag off
  params: {autoMNNVLEnabled: false}
  stored: {}
  update: {spec: {replicas: 2}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an update keeps enabled
  stored: {metadata: {annotations: {grove.io/auto-mnnvl: enabled}}}
  update: {spec: {replicas: 2}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an update keeps disabled
  stored: {metadata: {annotations: {grove.io/auto-mnnvl: disabled}}}
  update: {spec: {replicas: 2}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an update does not opt in, even one that adds the first GPU
  steps:
  - stored: {spec: {template: {cliques: [{name: router, spec: {podSpec: {containers: [{name: main}]}}}]}}}
    update: {spec: {replicas: 2}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update:
      spec:
        template:
          cliques:
          - {name: learner, spec: {podSpec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: with the flag off, a workload cannot opt in
  params: {autoMNNVLEnabled: false}
  create: {metadata: {annotations: {grove.io/auto-mnnvl: enabled}}}
  expect: {allowed: false, violations: [{reason: Invalid, message: MNNVL is not enabled in the operator configuration}]}

- name: with the flag off, a workload may opt out
  params: {autoMNNVLEnabled: false}
  create: {metadata: {annotations: {grove.io/auto-mnnvl: disabled}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an empty object is admitted
  params: {autoMNNVLEnabled: false}
  create: {apiVersion: grove.io/v1alpha1, kind: PodCliqueSet}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: true is not a value
  create: {metadata: {annotations: {grove.io/auto-mnnvl: "true"}}}
  expect: {allowed: false, violations: [{reason: Invalid, message: must be "enabled" or "disabled"}], patch: {}}

- name: false is not a value
  create: {metadata: {annotations: {grove.io/auto-mnnvl: "false"}}}
  expect: {allowed: false, violations: [{reason: Invalid, message: must be "enabled" or "disabled"}], patch: {}}

- name: an empty value is refused, and not defaulted
  create: {metadata: {annotations: {grove.io/auto-mnnvl: ""}}}
  expect: {allowed: false, violations: [{reason: Invalid, message: must be "enabled" or "disabled"}], patch: {}}

- name: yes is not a value
  create: {metadata: {annotations: {grove.io/auto-mnnvl: "yes"}}}
  expect: {allowed: false, violations: [{reason: Invalid, message: must be "enabled" or "disabled"}], patch: {}}

- name: the values are in lower case
  create: {metadata: {annotations: {grove.io/auto-mnnvl: ENABLED}}}
  expect: {allowed: false, violations: [{reason: Invalid, message: must be "enabled" or "disabled"}], patch: {}}

- name: the value is checked with the flag off too
  params: {autoMNNVLEnabled: false}
  create: {metadata: {annotations: {grove.io/auto-mnnvl: invalid}}}
  expect: {allowed: false, violations: [{reason: Invalid, message: must be "enabled" or "disabled"}], patch: {}}

- name: the annotation cannot be added
  stored: {}
  update: {metadata: {annotations: {grove.io/auto-mnnvl: enabled}}}
  expect: {allowed: false, violations: [{reason: Immutable, message: cannot be added}]}

- name: the annotation cannot be removed
  stored: {metadata: {annotations: {grove.io/auto-mnnvl: enabled}}}
  update: {metadata: {annotations: {grove.io/auto-mnnvl: null}}}
  expect: {allowed: false, violations: [{reason: Immutable, message: cannot be removed}]}

- name: a workload cannot opt out later
  stored: {metadata: {annotations: {grove.io/auto-mnnvl: enabled}}}
  update: {metadata: {annotations: {grove.io/auto-mnnvl: disabled}}}
  expect:
    allowed: false
    violations: [{reason: Immutable, message: is immutable and cannot be changed from "enabled" to "disabled"}]

- name: a workload cannot opt in later
  stored: {metadata: {annotations: {grove.io/auto-mnnvl: disabled}}}
  update: {metadata: {annotations: {grove.io/auto-mnnvl: enabled}}}
  expect:
    allowed: false
    violations: [{reason: Immutable, message: is immutable and cannot be changed from "disabled" to "enabled"}]

- name: other annotations may change
  stored: {metadata: {annotations: {grove.io/auto-mnnvl: enabled}}}
  update: {metadata: {annotations: {example.com/note: new}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a GPU request counts
  create:
    spec:
      template:
        cliques:
        - {name: learner, spec: {podSpec: {containers: [{name: main, resources: {requests: {nvidia.com/gpu: "1"}}}]}}}
  expect: {allowed: true, warnings: [], patch: {metadata: {annotations: {grove.io/auto-mnnvl: enabled}}}}

- name: an init container counts
  create:
    spec:
      template:
        cliques:
        - {name: learner, spec: {podSpec: {initContainers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}}}
  expect: {allowed: true, warnings: [], patch: {metadata: {annotations: {grove.io/auto-mnnvl: enabled}}}}

- name: a limit of zero does not count
  create:
    spec:
      template:
        cliques:
        - {name: learner, spec: {podSpec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 0}}}]}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: nor does zero in another spelling
  create:
    spec:
      template:
        cliques:
        - {name: learner, spec: {podSpec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 0m}}}]}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: other resources do not count
  create:
    spec:
      template:
        cliques:
        - {name: learner, spec: {podSpec: {containers: [{name: main, resources: {limits: {cpu: 2, amd.com/gpu: 1}}}]}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a workload with no cliques has no GPU
  create: {spec: {template: {cliques: null}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: nor have empty and null parts
  create:
    spec:
      template:
        cliques:
        - null
        - {name: a}
        - {name: b, spec: {podSpec: {}}}
        - {name: c, spec: {podSpec: {containers: [null, {name: main, resources: null}]}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a GPU in any clique counts
  create:
    spec:
      template:
        cliques:
        - {name: router, spec: {podSpec: {containers: [{name: main}]}}}
        - {name: learner, spec: {podSpec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}}}
  expect: {allowed: true, warnings: [], patch: {metadata: {annotations: {grove.io/auto-mnnvl: enabled}}}}

- name: turning the flag off neither faults nor unfreezes a workload
  params: {autoMNNVLEnabled: false}
  steps:
  - stored: {metadata: {annotations: {grove.io/auto-mnnvl: enabled}}}
    expect: {violations: []}
  - update: {spec: {replicas: 2}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {metadata: {annotations: {grove.io/auto-mnnvl: disabled}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a terminating workload keeps its annotation
  steps:
  - create: {metadata: {finalizers: [grove.io/podcliqueset.grove.io]}}
    expect: {allowed: true}
  - delete: true
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {metadata: {annotations: {grove.io/auto-mnnvl: null}}}
    expect: {allowed: false, violations: [{reason: Immutable, message: cannot be removed}]}

- name: (differs) a stored bad value can be repaired, once
  steps:
  - stored: {metadata: {annotations: {grove.io/auto-mnnvl: "yes"}}}
    update: {spec: {replicas: 2}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}
  - update: {metadata: {annotations: {grove.io/auto-mnnvl: disabled}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {metadata: {annotations: {grove.io/auto-mnnvl: enabled}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
