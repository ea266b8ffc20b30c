apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: contract.yaml
base:
  apiVersion: kubeflow.org/v2beta1
  kind: MPIJob
  metadata:
    name: solver
    namespace: research
    labels: {kueue.x-k8s.io/queue-name: batch}
  spec:
    mpiReplicaSpecs:
      Launcher: {replicas: 1, template: {spec: {containers: [{name: mpirun, image: solver}]}}}
      Worker: {replicas: 3, template: {spec: {containers: [{name: rank, image: solver}]}}}
cases:
- name: a plain job gets no offset
  create: {}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a plain job may set its own offset
  create:
    spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an offset must be a number
  create:
    spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: invalid}}}}}}
  expect: {allowed: false, violations: [{reason: Invalid, message: must be a non-negative integer}]}

- name: an offset cannot be negative
  create:
    spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "-1"}}}}}}
  expect: {allowed: false, violations: [{reason: Invalid, message: must be a non-negative integer}]}

- name: a grouped template cannot have an offset
  create:
    spec:
      mpiReplicaSpecs:
        Worker:
          template:
            metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks, kueue.x-k8s.io/pod-index-offset: "1"}}
  expect:
    allowed: false
    violations: [{reason: Forbidden, message: "may not be set when 'kueue.x-k8s.io/podset-group-name' is specified"}]

- name: a grouped template gets that error alone
  create:
    spec:
      mpiReplicaSpecs:
        Worker:
          template:
            metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks, kueue.x-k8s.io/pod-index-offset: invalid}}
  expect:
    allowed: false
    violations: [{reason: Forbidden, message: "may not be set when 'kueue.x-k8s.io/podset-group-name' is specified"}]

- name: an empty group name is a group name
  create:
    spec:
      mpiReplicaSpecs:
        Worker:
          template:
            metadata: {annotations: {kueue.x-k8s.io/podset-group-name: "", kueue.x-k8s.io/pod-index-offset: "1"}}
  expect: {allowed: false, violations: [{reason: Forbidden}]}

- name: the launcher's offset is checked too
  create:
    spec: {mpiReplicaSpecs: {Launcher: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: first}}}}}}
  expect: {allowed: false, violations: [{reason: Invalid, message: must be a non-negative integer}]}

- name: an offset is a 32-bit integer in any decimal spelling
  steps:
  - create:
      spec:
        mpiReplicaSpecs:
          Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "2147483648"}}}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - create:
      spec:
        mpiReplicaSpecs:
          Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "99999999999999999999"}}}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - create:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: ""}}}}}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - create:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: " 1"}}}}}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - create:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1.0"}}}}}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - create:
      spec:
        mpiReplicaSpecs:
          Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "2147483647"}}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "+1"}}}}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update:
      spec:
        mpiReplicaSpecs:
          Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "000000000001"}}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "-0"}}}}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a launcher that runs as a worker shifts the workers by one
  create: {spec: {runLauncherAsWorker: true}}
  expect:
    allowed: true
    warnings: []
    patch:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}}

- name: another replica type changes nothing
  create: {spec: {runLauncherAsWorker: true, mpiReplicaSpecs: {Extra: {replicas: 1}}}}
  expect:
    allowed: true
    warnings: []
    patch:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}}

- name: there is no offset without a launcher
  create: {spec: {runLauncherAsWorker: true, mpiReplicaSpecs: {Launcher: null, Extra: {replicas: 1}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: there is no offset with a null launcher
  create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: solver}
    spec: {runLauncherAsWorker: true, mpiReplicaSpecs: {Launcher: null, Worker: {replicas: 3}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: there is no offset with null workers
  create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: solver}
    spec: {runLauncherAsWorker: true, mpiReplicaSpecs: {Launcher: {replicas: 1}, Worker: null}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: there is no offset if the launcher does not run as a worker
  create: {spec: {runLauncherAsWorker: false}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: with the gate off, nothing is written or checked
  params: {topologyAwareScheduling: false}
  steps:
  - create: {spec: {runLauncherAsWorker: true}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update:
      spec:
        mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: invalid}}}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: there is no offset without workers
  create: {spec: {runLauncherAsWorker: true, mpiReplicaSpecs: {Worker: null}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: the workers' other annotations are kept
  create:
    spec:
      runLauncherAsWorker: true
      mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {example.com/note: kept}}}}}
  expect:
    allowed: true
    warnings: []
    patch:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}}

- name: there is no offset if the launcher is grouped
  create:
    spec:
      runLauncherAsWorker: true
      mpiReplicaSpecs: {Launcher: {template: {metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks}}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a grouped job cannot have an offset
  create:
    spec:
      mpiReplicaSpecs:
        Launcher: {template: {metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks}}}}
        Worker:
          template:
            metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks, kueue.x-k8s.io/pod-index-offset: "5"}}
  expect:
    allowed: false
    violations: [{reason: Forbidden, message: "may not be set when 'kueue.x-k8s.io/podset-group-name' is specified"}]

- name: a plain job may keep its offset
  stored:
    spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}}
  update: {metadata: {labels: {touched: "1"}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a plain job may drop its offset
  stored:
    spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}}
  update:
    spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: null}}}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a plain job may change its offset
  stored:
    spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}}
  update:
    spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "5"}}}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a plain job may gain an offset
  stored: {}
  update:
    spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: with the gate off, the offset may be dropped
  params: {topologyAwareScheduling: false}
  stored:
    spec:
      runLauncherAsWorker: true
      mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}
  update:
    spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: null}}}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a stored invalid offset can be repaired
  steps:
  - stored:
      spec:
        runLauncherAsWorker: true
        mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: invalid}}}}}
    update: {metadata: {labels: {touched: "1"}}}
    expect:
      allowed: true
      violations: [{reason: Drifted, tolerated: true}, {reason: Invalid, tolerated: true}]
      patch: {}
  - update:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a grouped job can be repaired by dropping its offset
  stored:
    spec:
      runLauncherAsWorker: true
      mpiReplicaSpecs:
        Launcher: {template: {metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks}}}}
        Worker:
          template:
            metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks, kueue.x-k8s.io/pod-index-offset: "5"}}
  update:
    spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: null}}}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: the offset cannot be tampered with
  stored:
    spec:
      runLauncherAsWorker: true
      mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}
  update:
    spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "9"}}}}}}
  expect:
    allowed: false
    violations: [{reason: Drifted, message: 'must be "1", the value the defaulting webhook would set'}]

- name: (differs) a grouped job may keep the offset that it was stored with
  steps:
  - stored:
      spec:
        runLauncherAsWorker: true
        mpiReplicaSpecs:
          Launcher: {template: {metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks}}}}
          Worker:
            template:
              metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks, kueue.x-k8s.io/pod-index-offset: "5"}}
    update: {metadata: {labels: {touched: "1"}}}
    expect:
      allowed: true
      violations: [{reason: Forbidden, tolerated: true}, {reason: Drifted, tolerated: true}]
      patch: {}
  - update:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "6"}}}}}}
    expect:
      allowed: false
      violations:
      - {reason: Forbidden}
      - {reason: Drifted, message: 'must be "", the value the defaulting webhook would set'}

- name: an invalid offset on a new job is overwritten, with a warning
  create:
    spec:
      runLauncherAsWorker: true
      mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: invalid}}}}}
  expect:
    allowed: true
    violations: []
    warnings: [pod-index-offset]
    patch:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}}

- name: another offset on a new job is overwritten, with a warning
  create:
    spec:
      runLauncherAsWorker: true
      mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "5"}}}}}
  expect:
    allowed: true
    violations: []
    warnings: [pod-index-offset]
    patch:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}}

- name: the queue plays no part
  create: {metadata: {labels: null}, spec: {runLauncherAsWorker: true}}
  expect:
    allowed: true
    warnings: []
    patch:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}}

- name: (differs) a job stored without its offset can lose its finalizer
  steps:
  - stored: {metadata: {finalizers: [example.com/cleanup]}, spec: {runLauncherAsWorker: true}}
    delete: true
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {metadata: {finalizers: null}}
    expect: {allowed: true, violations: [{reason: Drifted, tolerated: true}], patch: {}}

- name: the offset cannot be dropped or respelled
  steps:
  - stored:
      spec:
        runLauncherAsWorker: true
        mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}
    update:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: null}}}}}}
    expect:
      allowed: false
      violations: [{reason: Drifted, message: 'must be "1", the value the defaulting webhook would set'}]
  - update:
      spec: {mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "01"}}}}}}
    expect:
      allowed: false
      violations: [{reason: Drifted, message: 'must be "1", the value the defaulting webhook would set'}]

- name: the offset may stay when the launcher stops running as a worker
  stored:
    spec:
      runLauncherAsWorker: true
      mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}
  update: {spec: {runLauncherAsWorker: false}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a launcher that starts to run as a worker needs the offset in the same update
  steps:
  - stored: {}
    update: {spec: {runLauncherAsWorker: true}}
    expect: {allowed: false, violations: [{reason: Drifted}]}
  - update:
      spec:
        runLauncherAsWorker: true
        mpiReplicaSpecs: {Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: (differs) a new job with a grouped launcher cannot give its workers an offset
  create:
    spec:
      runLauncherAsWorker: true
      mpiReplicaSpecs:
        Launcher: {template: {metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks}}}}
        Worker: {template: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}
  expect: {allowed: false, violations: [{reason: Drifted}]}
