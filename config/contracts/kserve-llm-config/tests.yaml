apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: contract.yaml
base:
  apiVersion: serving.kserve.io/v1alpha2
  kind: LLMInferenceServiceConfig
  metadata: {name: team-defaults, namespace: models}
  spec:
    template: {containers: [{name: main, args: [--fast]}]}
cases:
- name: a config cannot refer to others
  create: {spec: {baseRefs: [{name: other}]}}
  expect:
    allowed: false
    violations: [{reason: Forbidden, path: spec.baseRefs, message: baseRefs is not a permitted field}]

- name: an empty list of references is none
  create: {spec: {baseRefs: []}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: the scheduler cannot have zero replicas
  create: {spec: {router: {scheduler: {replicas: 0}}}}
  expect:
    allowed: false
    violations:
    - {reason: Invalid, path: spec.router.scheduler.replicas, message: scheduler replicas must be greater than zero}

- name: nor fewer
  create: {spec: {router: {scheduler: {replicas: -1}}}}
  expect:
    allowed: false
    violations:
    - {reason: Invalid, path: spec.router.scheduler.replicas, message: scheduler replicas must be greater than zero}

- name: it may have two
  create: {spec: {router: {scheduler: {replicas: 2}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: it may have one
  create: {spec: {router: {scheduler: {replicas: 1}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: it need not say
  create: {spec: {router: {scheduler: {}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: both faults are listed, through the older version too
  create:
    apiVersion: serving.kserve.io/v1alpha1
    spec: {baseRefs: [{name: other}], router: {scheduler: {replicas: 0}}}
  expect: {allowed: false, violations: [{reason: Forbidden}, {reason: Invalid}]}

- name: a template is admitted
  create: {spec: {model: {name: "{{ .Name }} with spaces"}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: (differs) templates are not rendered, so a broken one is admitted too
  steps:
  - create: {spec: {model: {name: "{{ .NoSuchField }}"}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {model: {name: '{{ "unclosed }}'}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a well-known config in KServe's namespace cannot be deleted
  stored: {metadata: {name: kserve-config-llm-template, namespace: kserve}}
  delete: true
  expect:
    allowed: false
    violations: [{reason: Protected, message: well-known config kserve/kserve-config-llm-template cannot be deleted}]
    warnings: []

- name: the same name in another namespace can
  stored: {metadata: {name: kserve-config-llm-template, namespace: models}}
  delete: true
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a name that only shares the prefix can
  stored: {metadata: {name: kserve-config-llm-worker-pipeline-parallel, namespace: kserve}}
  delete: true
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: with protection off, deleting one only warns
  params: {preventDeletion: false}
  stored: {metadata: {name: kserve-config-llm-template, namespace: kserve}}
  delete: true
  expect: {allowed: true, warnings: [deleting well-known config kserve/kserve-config-llm-template is not recommended]}

- name: the namespace and the names are params
  params: {namespace: models, wellKnown: [team-defaults]}
  stored: {}
  delete: true
  expect: {allowed: false, violations: [{reason: Protected}]}

- name: creating, relabelling and re-applying a well-known config give no warning
  steps:
  - create: {metadata: {name: kserve-config-llm-template, namespace: kserve}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: (differs) adding to a well-known config warns
  stored: {metadata: {name: kserve-config-llm-template, namespace: models}}
  update: {spec: {template: {containers: [{name: main, args: [--fast, --quiet]}]}}}
  expect:
    allowed: true
    violations: []
    warnings: [modifying well-known config models/kserve-config-llm-template is not recommended]

- name: changing or removing a part of a well-known config warns, in any namespace
  steps:
  - stored: {metadata: {name: kserve-config-llm-template, namespace: models}}
    update: {spec: {template: {containers: [{name: main, args: [--slow]}]}}}
    expect:
      allowed: true
      violations: []
      warnings: [modifying well-known config models/kserve-config-llm-template is not recommended]
  - update: {spec: null}
    expect:
      allowed: true
      violations: []
      warnings: [modifying well-known config models/kserve-config-llm-template is not recommended]

- name: a warning and a refusal can come together
  stored: {metadata: {name: kserve-config-llm-template, namespace: kserve}}
  update: {spec: {router: {scheduler: {replicas: 0}}}}
  expect: {allowed: false, violations: [{reason: Invalid}], warnings: [modifying well-known config]}

- name: any other config changes silently
  stored: {}
  update: {spec: {router: {scheduler: {replicas: 2}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a terminating config is not judged
  steps:
  - stored: {metadata: {name: kserve-config-llm-template, finalizers: [serving.kserve.io/llmisvcconfig-finalizer]}}
    delete: true
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {baseRefs: [{name: other}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: (differs) a config stored with references can still be edited
  stored: {spec: {baseRefs: [{name: other}]}}
  update: {spec: {router: {scheduler: {replicas: 2}}}}
  expect: {allowed: true, violations: [{reason: Forbidden, tolerated: true}], patch: {}}
