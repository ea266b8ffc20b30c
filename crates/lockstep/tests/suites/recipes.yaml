# The steps of one case for each heading of docs/recipes.md. The verdicts are model-labelled.
Default a field:
- {create: {spec: {strategy: ""}}, expect: &rolling {allowed: true, patch: {spec: {strategy: Rolling}}}}
- {update: {spec: {strategy: null}}, expect: *rolling}
- {update: {spec: {strategy: Default}}, expect: *rolling}
Default in every item:
- create: {spec: {steps: [{name: build, env: [{name: CI, value: "no"}]}, {name: ""}]}}
  expect:
    allowed: true
    patch: {spec: {steps: [{name: build, env: [{name: CI, value: "no"}]}, {name: step1, env: [{name: CI, value: "true"}]}]}}
Bound a number, a quantity or a percentage:
- {create: {spec: {lend: 2Gi, quota: 2G, spare: 101%}}, expect: {allowed: false, violations: [{field: lend}, {field: spare}]}}
- {create: {spec: {replicas: -1}}, expect: {allowed: false, field: replicas}}
- {create: {spec: {lend: 500m, quota: 1, replicas: 4, spare: 100%}}, expect: {allowed: true}}
Limit a length or a count:
- {create: {spec: {listeners: [{ports: [1, 2]}, {ports: [3, 4]}]}}, expect: {allowed: false, message: 4 ports are more}}
- {create: {spec: {listeners: [{ports: [1, 2]}, {ports: [3]}]}}, expect: {allowed: true}}
Check the format of a name:
- {create: {spec: {service: 1st}}, expect: {allowed: false, message: with a letter first}}
- {create: {spec: {service: first}}, expect: {allowed: true}}
Make one field need, or exclude, another:
- create: {spec: {borrow: 1, cohort: "", hardware: a, software: b}}
  expect: {allowed: false, violations: [{message: is needed to borrow}, {field: raid}]}
- {create: {spec: {hardware: a}}, expect: {allowed: true}}
Allow some values, one behind a feature gate:
- {create: {spec: {mode: Later}}, expect: {allowed: false}}
- {create: {spec: {mode: InPlace}}, expect: {allowed: false, message: gate}}
- {params: {inPlace: true}, create: {spec: {mode: InPlace}}, expect: {allowed: true}}
- {update: {spec: {size: 2}}, expect: {allowed: true, warnings: [gate]}}
Keep names unique:
- {create: {spec: {groups: [{name: a}, {name: b}, {name: a}]}}, expect: {allowed: false, violations: [{path: "spec.groups[2].name"}]}}
- {create: {spec: {groups: [{name: a}, {name: b}]}}, expect: {allowed: true}}
Refer to another part of the object:
- {create: {spec: {steps: [{name: a, after: b}, {name: b}]}}, expect: {allowed: false, path: "spec.steps[0].after"}}
- {create: {spec: {steps: [{name: a}, {name: b, after: a}]}}, expect: {allowed: true}}
Check labels and selectors:
- create: {spec: {labels: {a b: c, d: e f}, selector: {matchLabels: {app: web}}}}
  expect: {allowed: false, violations: [{message: no label key}, {message: no label value}, {field: selector, reason: Invalid}]}
- {create: {spec: {labels: {app: web}, selector: {matchLabels: {app: web}}}}, expect: {allowed: true}}
Take a URL apart:
- {create: {spec: {address: "telnet://host"}}, expect: {allowed: false, violations: [{field: address, reason: Invalid}]}}
- {create: {spec: {address: "ipmi://host", secureBoot: true}}, expect: {allowed: false, violations: [{field: secureBoot}]}}
- {create: {spec: {address: "redfish://host", secureBoot: true}}, expect: {allowed: true}}
Decode JSON in an annotation:
- create: {metadata: {annotations: {reboot.example.com/a: "{", reboot.example.com/b: '{"mode": "warm"}'}}}
  expect: {allowed: false, violations: [{reason: Invalid}, {reason: Invalid}]}
- {create: {metadata: {annotations: {reboot.example.com/a: "{}", note: "{"}}}, expect: {allowed: true}}
Freeze a field, or limit its changes:
- {create: {spec: {pool: a, gates: [p, q]}}, expect: {allowed: true}}
- {update: {spec: {pool: b, gates: [p, r]}}, expect: {allowed: false, violations: [{field: pool}, {field: gates}]}}
- {update: {spec: {pool: b, suspend: true, gates: [p]}}, expect: {allowed: true}}
- {update: {spec: {pool: c, suspend: false, gates: null}}, expect: {allowed: true}}
Guard the status:
- {create: {spec: {clusters: [a, b]}}, expect: {allowed: true}}
- {request: &status {subresource: status}, update: {status: {cluster: c}}, expect: {allowed: false, reason: Invalid}}
- {request: *status, update: {status: {cluster: a}}, expect: {allowed: true}}
- {request: *status, update: {status: {cluster: b}}, expect: {allowed: false, reason: Immutable}}
Ask for another object:
- {create: {spec: {settings: prices}}, expect: {allowed: false, message: there is no ConfigMap prices}}
- cluster: [{apiVersion: v1, kind: ConfigMap, metadata: {name: prices, namespace: shop}}]
  create: {spec: {settings: prices}}
  expect: {allowed: true}
