# request, namespaceObject and lookup.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: the creator is stamped and frozen, and others can still apply the manifest
  contract:
    spec:
      fields:
      - name: creator
        path: metadata.annotations.creator
        valueExpression: request.userInfo.username
        updatePolicy: Immutable
        onRemoval: Restore
        validations: [{rule: self == request.userInfo.username, createOnly: true}]
  request: {user: ann}
  steps:
  - create: {metadata: {annotations: {creator: bob}}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - create: {}
    expect: {allowed: true, patch: &stamp {metadata: {annotations: {creator: ann}}}}
  - request: {user: bob}
    update: {metadata: {annotations: null}}
    expect: {allowed: true, patch: *stamp}
  - request: {user: bob}
    update: {metadata: {annotations: {creator: bob}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: all of the request can be read, and a dry run stores nothing
  contract: {spec: {fields: [{name: seen, path: spec.seen, valueExpression: request}]}}
  steps:
  - request: {user: ann, uid: "7", groups: [dev], extra: {scopes: [all]}, dryRun: true}
    create: {}
    expect: {allowed: true, patch: {spec: {seen: {dryRun: true, userInfo: {username: ann, uid: "7", groups: [dev], extra: {scopes: [all]}}}}}}
  - create: {}
    expect: {allowed: true, patch: {spec: {seen: {dryRun: false, userInfo: {username: "", uid: "", groups: [], extra: {}}}}}}

- name: a default comes from the namespace, which is bare unless it is given
  contract: {spec: {fields: [{name: team, path: spec.team, valueExpression: "namespaceObject.metadata.labels.?team.orValue('none')"}]}}
  steps:
  - request: {dryRun: true}
    create: {}
    expect: {allowed: true, patch: {spec: {team: none}}}
  - cluster: [{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: retail}}}]
    create: {}
    expect: {allowed: true, patch: {spec: {team: retail}}}

- name: a reference must exist when it is written, and its going blocks nothing else
  contract: &settings
    spec:
      fields:
      - name: settings
        path: spec.settings[*]
        validations:
        - rule: oldSelf == optional.of(self) || lookup('v1', 'ConfigMap', object.metadata.namespace, self).hasValue()
          optionalOldSelf: true
  cluster:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: prices, namespace: shop}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: taxes, namespace: other}}
  steps:
  - create: {spec: {settings: [taxes, "../prices", ""]}}
    expect: {allowed: false, violations: [{reason: Invalid}, {reason: Invalid}, {reason: Invalid}]}
  - create: {metadata: {finalizers: [a/b]}, spec: {settings: [prices]}}
    expect: {allowed: true}
  - cluster: []
    update: {spec: {size: 2}}
    expect: {allowed: true, warnings: []}
  - cluster: []
    update: {spec: {settings: [prices, taxes]}}
    expect: {allowed: false, wouldBeLost: true, violations: [{path: "spec.settings[1]"}]}
  - cluster: []
    delete: true
    expect: {allowed: true}

- name: a look-up that fails is an error, as is one too many
  contract:
    spec:
      fields:
      - name: many
        path: spec.count
        validations: [{rule: "lists.range(self).all(n, !lookup('v1', 'ConfigMap', 'shop', string(n)).hasValue())", createOnly: true}]
      - name: old
        path: spec.owner
        validations: [{rule: "!lookup('example.com/v2', 'Team', '', self).hasValue()", createOnly: true}]
  cluster: [{apiVersion: example.com/v1, kind: Team, metadata: {name: retail}}]
  steps:
  - create: {spec: {count: 33}}
    expect: {allowed: false, violations: [{reason: EvaluationError, message: at most 32 objects}]}
  - create: {spec: {owner: retail}}
    expect: {allowed: false, violations: [{reason: EvaluationError, message: cannot look up Team retail}]}
  - create: {spec: {count: 32}}
    expect: {allowed: true}

- name: a deletion rule and unless ask for the user's group
  contract:
    spec:
      variables: [{name: isAdmin, expression: "'admins' in request.userInfo.groups"}]
      fields: [{name: tier, path: spec.tier, updatePolicy: Immutable, unless: variables.isAdmin}]
      deletion: [{name: admins, when: "!variables.isAdmin", messageExpression: "request.userInfo.username + ' is no admin'"}]
  request: {user: ann, groups: [admins]}
  steps:
  - stored: {spec: {tier: a}}
    update: {spec: {tier: b}}
    expect: {allowed: true}
  - request: {user: bob}
    update: {spec: {tier: c}}
    expect: {allowed: false, reason: Immutable}
  - request: {user: bob}
    delete: true
    expect: {allowed: false, message: bob is no admin}
  - delete: true
    expect: {allowed: true}

- name: the message of a stored violation reads nothing outside
  contract:
    spec:
      fields:
      - {name: size, path: spec.size, validations: [{rule: self < 9, message: too large, messageExpression: "'no, ' + request.userInfo.username"}]}
  request: {user: ann}
  steps:
  - stored: {spec: {size: 9}}
    update: {spec: {other: 1}}
    expect: {allowed: true, warnings: [too large]}
  - update: {spec: {size: 10}}
    expect: {allowed: false, message: "no, ann"}
