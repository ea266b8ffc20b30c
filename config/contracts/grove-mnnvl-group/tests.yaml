apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: contract.yaml
base:
  apiVersion: grove.io/v1alpha1
  kind: PodCliqueSet
  metadata: {name: trainer, namespace: research}
  spec:
    template:
      cliques: [{name: learner}]
      podCliqueScalingGroups: [{name: pool}]
cases:
- name: a group may be named in all three places
  create:
    metadata: {annotations: {grove.io/mnnvl-group: training}}
    spec:
      template:
        cliques: [{name: learner, annotations: {grove.io/mnnvl-group: training}}]
        podCliqueScalingGroups: [{name: pool, annotations: {grove.io/mnnvl-group: training}}]
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: with the flag off, a group cannot be named
  params: {autoMNNVLEnabled: false}
  create:
    metadata: {annotations: {grove.io/mnnvl-group: training}}
    spec:
      template:
        cliques: [{name: learner, annotations: {grove.io/mnnvl-group: training}}]
        podCliqueScalingGroups: [{name: pool, annotations: {grove.io/mnnvl-group: training}}]
  expect:
    allowed: false
    violations:
    - {field: setGroup, reason: Invalid, message: MNNVL is not enabled}
    - {field: cliqueGroup, reason: Invalid, message: MNNVL is not enabled}
    - {field: scalingGroupGroup, reason: Invalid, message: MNNVL is not enabled}

- name: none opts out in all three places
  create:
    metadata: {annotations: {grove.io/mnnvl-group: none}}
    spec:
      template:
        cliques: [{name: learner, annotations: {grove.io/mnnvl-group: none}}]
        podCliqueScalingGroups: [{name: pool, annotations: {grove.io/mnnvl-group: none}}]
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: none is accepted with the flag off
  params: {autoMNNVLEnabled: false}
  create:
    metadata: {annotations: {grove.io/mnnvl-group: none}}
    spec:
      template:
        cliques: [{name: learner, annotations: {grove.io/mnnvl-group: none}}]
        podCliqueScalingGroups: [{name: pool, annotations: {grove.io/mnnvl-group: none}}]
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: nothing is defaulted
  create: {}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: nothing is needed with the flag off
  params: {autoMNNVLEnabled: false}
  create: {}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a name has no capitals
  create:
    metadata: {annotations: {grove.io/mnnvl-group: Training}}
    spec:
      template:
        cliques: [{name: learner, annotations: {grove.io/mnnvl-group: Training}}]
        podCliqueScalingGroups: [{name: pool, annotations: {grove.io/mnnvl-group: Training}}]
  expect:
    allowed: false
    violations:
    - {field: setGroup, reason: Invalid, message: not a valid DNS-1123 label}
    - {field: cliqueGroup, reason: Invalid, message: not a valid DNS-1123 label}
    - {field: scalingGroupGroup, reason: Invalid, message: not a valid DNS-1123 label}

- name: a name cannot be empty
  create:
    metadata: {annotations: {grove.io/mnnvl-group: ""}}
    spec:
      template:
        cliques: [{name: learner, annotations: {grove.io/mnnvl-group: ""}}]
        podCliqueScalingGroups: [{name: pool, annotations: {grove.io/mnnvl-group: ""}}]
  expect:
    allowed: false
    violations:
    - {field: setGroup, reason: Invalid, message: must not be empty}
    - {field: cliqueGroup, reason: Invalid, message: must not be empty}
    - {field: scalingGroupGroup, reason: Invalid, message: must not be empty}

- name: each clique is checked
  create:
    spec:
      template:
        cliques:
        - {name: a, annotations: {grove.io/mnnvl-group: fine}}
        - {name: b, annotations: {grove.io/mnnvl-group: -bad}}
  expect: {allowed: false, violations: [{reason: Invalid, message: not a valid DNS-1123 label}]}

- name: cliques may differ, and need no GPU
  create:
    spec:
      template:
        cliques:
        - {name: a, annotations: {grove.io/mnnvl-group: east}}
        - {name: b, annotations: {grove.io/mnnvl-group: west}}
        - {name: c, annotations: {grove.io/mnnvl-group: none}}
        - {name: d}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: any DNS label is a name
  create:
    spec:
      template:
        cliques:
        - {name: a, annotations: {grove.io/mnnvl-group: a}}
        - {name: b, annotations: {grove.io/mnnvl-group: my-workers}}
        - {name: c, annotations: {grove.io/mnnvl-group: group1}}
        - {name: d, annotations: {grove.io/mnnvl-group: 1group}}
        - name: e
          annotations: {grove.io/mnnvl-group: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: nothing else is a name
  steps:
  - create:
      metadata: {annotations: {grove.io/mnnvl-group: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaax}}
    expect: {allowed: false, violations: [{reason: Invalid, message: not a valid DNS-1123 label}]}
  - create: {metadata: {annotations: {grove.io/mnnvl-group: my_group}}}
    expect: {allowed: false, violations: [{reason: Invalid, message: not a valid DNS-1123 label}]}
  - create: {metadata: {annotations: {grove.io/mnnvl-group: my.group}}}
    expect: {allowed: false, violations: [{reason: Invalid, message: not a valid DNS-1123 label}]}
  - create: {metadata: {annotations: {grove.io/mnnvl-group: my group}}}
    expect: {allowed: false, violations: [{reason: Invalid, message: not a valid DNS-1123 label}]}
  - create: {metadata: {annotations: {grove.io/mnnvl-group: -workers}}}
    expect: {allowed: false, violations: [{reason: Invalid, message: not a valid DNS-1123 label}]}
  - create: {metadata: {annotations: {grove.io/mnnvl-group: workers-}}}
    expect: {allowed: false, violations: [{reason: Invalid, message: not a valid DNS-1123 label}]}

- name: with the flag off, a malformed name gets both errors
  params: {autoMNNVLEnabled: false}
  create: {metadata: {annotations: {grove.io/mnnvl-group: Training}}}
  expect: {allowed: false, violations: [{message: DNS-1123}, {message: not enabled}]}

- name: an update may leave it absent
  stored: {}
  update: {spec: {replicas: 2}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an update may keep it, even with the flag off
  steps:
  - stored:
      metadata: {annotations: {grove.io/mnnvl-group: training}}
      spec:
        template:
          cliques: [{name: learner, annotations: {grove.io/mnnvl-group: training}}]
          podCliqueScalingGroups: [{name: pool, annotations: {grove.io/mnnvl-group: training}}]
    update: {spec: {replicas: 2}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - params: {autoMNNVLEnabled: false}
    update: {spec: {replicas: 3}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: it cannot be added
  stored: {}
  update:
    metadata: {annotations: {grove.io/mnnvl-group: training}}
    spec:
      template:
        cliques: [{name: learner, annotations: {grove.io/mnnvl-group: training}}]
        podCliqueScalingGroups: [{name: pool, annotations: {grove.io/mnnvl-group: training}}]
  expect:
    allowed: false
    violations:
    - {field: setGroup, reason: Immutable, message: cannot be added}
    - {field: cliqueGroup, reason: Immutable, message: cannot be added}
    - {field: scalingGroupGroup, reason: Immutable, message: cannot be added}

- name: it cannot be removed
  stored:
    metadata: {annotations: {grove.io/mnnvl-group: training}}
    spec:
      template:
        cliques: [{name: learner, annotations: {grove.io/mnnvl-group: training}}]
        podCliqueScalingGroups: [{name: pool, annotations: {grove.io/mnnvl-group: training}}]
  update:
    metadata: {annotations: null}
    spec: {template: {cliques: [{name: learner}], podCliqueScalingGroups: [{name: pool}]}}
  expect:
    allowed: false
    violations:
    - {field: setGroup, reason: Immutable, message: cannot be removed}
    - {field: cliqueGroup, reason: Immutable, message: cannot be removed}
    - {field: scalingGroupGroup, reason: Immutable, message: cannot be removed}

- name: it cannot be changed
  stored:
    metadata: {annotations: {grove.io/mnnvl-group: training}}
    spec:
      template:
        cliques: [{name: learner, annotations: {grove.io/mnnvl-group: training}}]
        podCliqueScalingGroups: [{name: pool, annotations: {grove.io/mnnvl-group: training}}]
  update:
    metadata: {annotations: {grove.io/mnnvl-group: serving}}
    spec:
      template:
        cliques: [{name: learner, annotations: {grove.io/mnnvl-group: serving}}]
        podCliqueScalingGroups: [{name: pool, annotations: {grove.io/mnnvl-group: serving}}]
  expect:
    allowed: false
    violations:
    - {field: setGroup, reason: Immutable, message: is immutable}
    - {field: cliqueGroup, reason: Immutable, message: is immutable}
    - {field: scalingGroupGroup, reason: Immutable, message: is immutable}

- name: other annotations may change
  stored: {metadata: {annotations: {grove.io/mnnvl-group: training}}}
  update: {metadata: {annotations: {example.com/note: new}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: cliques may be reordered
  stored:
    spec:
      template:
        cliques:
        - {name: a, annotations: {grove.io/mnnvl-group: east}}
        - {name: b, annotations: {grove.io/mnnvl-group: west}}
  update:
    spec:
      template:
        cliques:
        - {name: b, annotations: {grove.io/mnnvl-group: west}}
        - {name: a, annotations: {grove.io/mnnvl-group: east}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: reordering hides no change
  stored:
    spec:
      template:
        cliques:
        - {name: a, annotations: {grove.io/mnnvl-group: east}}
        - {name: b, annotations: {grove.io/mnnvl-group: west}}
  update:
    spec:
      template:
        cliques:
        - {name: b, annotations: {grove.io/mnnvl-group: east}}
        - {name: a, annotations: {grove.io/mnnvl-group: east}}
  expect: {allowed: false, violations: [{reason: Immutable, message: from "west" to "east"}]}

- name: a new clique may bring its own group, if it is well formed
  steps:
  - stored: {}
    update: {spec: {template: {cliques: [{name: learner}, {name: judge, annotations: {grove.io/mnnvl-group: East}}]}}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {template: {cliques: [{name: learner}, {name: judge, annotations: {grove.io/mnnvl-group: east}}]}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: (differs) a stored bad name can be repaired, once
  steps:
  - stored: {metadata: {annotations: {grove.io/mnnvl-group: Training}}}
    update: {metadata: {annotations: {grove.io/mnnvl-group: training}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {metadata: {annotations: {grove.io/mnnvl-group: serving}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
