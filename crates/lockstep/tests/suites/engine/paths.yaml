# What paths, and the paths in except, reach.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: except may leave out a whole item, or every value of a map
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable, except: ["containers[name=sidecar]", "notes[*]"]}
  steps:
  - stored: {spec: {containers: [{name: main}]}}
    update: {spec: {containers: [{name: sidecar, image: v1}, {name: main}], notes: {a: b}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {containers: [{name: main}], notes: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {containers: [{name: sidecar}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: except by key does not free the order of the list
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable, except: ["pools[name=*].size"]}
  stored: {spec: {pools: [{name: a}, {name: b}]}}
  update: {spec: {pools: [{name: b}, {name: a}]}}
  expect: {allowed: false, violations: [{reason: Immutable}]}

- name: except does not hide a parent that changes its type
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable, except: [template.image]}
  stored: {spec: {size: 1, template: {image: v1}}}
  update: {spec: {template: none}}
  expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a named item may have a number, or dots, for its key
  contract:
    spec:
      fields:
      - {name: web, path: "spec.ports[port=80].protocol", updatePolicy: Immutable}
      - {name: host, path: 'spec.hosts[name="a.example.com"].ip', updatePolicy: Immutable}
  stored: {spec: {ports: [{port: 80, protocol: TCP}], hosts: [{name: a.example.com, ip: one}]}}
  update: {spec: {ports: [{port: 80, protocol: UDP}], hosts: [{name: a.example.com, ip: two}]}}
  expect: {allowed: false, violations: [{reason: Immutable, field: web}, {reason: Immutable, field: host}]}

- name: a named item has at most one match
  contract:
    spec:
      fields:
      - {name: image, path: "spec.containers[name=main].image", value: app}
  create: {spec: {containers: [{name: main}, {name: main}]}}
  expect: {allowed: true, warnings: [], patch: {spec: {containers: [{name: main, image: app}, {name: main}]}}}

- name: a freeze on a named item is not dodged by putting a namesake before it
  contract:
    spec:
      fields:
      - {name: image, path: "spec.containers[name=main].image", updatePolicy: Immutable}
  stored: {spec: {containers: [{name: main, image: v1}]}}
  update: {spec: {containers: [{name: main, image: v2}, {name: main, image: v1}]}}
  expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a freeze on items is not dodged by dropping their keys on both sides
  contract:
    spec:
      fields:
      - {name: role, path: "spec.parts[name=*].role", updatePolicy: Immutable}
  stored: {spec: {parts: [{role: web}]}}
  update: {spec: {parts: [{role: db}]}}
  expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a key may hold quotes, brackets and letters of any script
  contract:
    spec:
      fields:
      - {name: odd, path: 'spec["a\"b]"]["größe"].with-dash', value: 1, updatePolicy: Immutable}
  create: {}
  expect: {allowed: true, warnings: [], patch: {spec: {'a"b]': {größe: {with-dash: 1}}}}}

- name: params may be nested, and indexed by the object
  contract:
    spec:
      params: {limits: {gold: 8, silver: 2}}
      fields:
      - {name: size, path: spec.size, validations: [{rule: "self <= params.limits[object.spec.tier]"}]}
  steps:
  - create: {spec: {tier: silver, size: 3}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - create: {spec: {tier: gold, size: 3}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a path may start anywhere in the object
  contract:
    spec:
      targets: [{apiVersion: v1, kind: ConfigMap}]
      fields:
      - {name: entry, path: "data[*]", updatePolicy: SetOnce}
      - {name: sealed, path: immutable, value: false}
  steps:
  - create: {apiVersion: v1, kind: ConfigMap, metadata: {generateName: settings-}, data: {a: b}}
    expect: {allowed: true, warnings: [], patch: {immutable: false}}
  - update: {data: {a: c}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
