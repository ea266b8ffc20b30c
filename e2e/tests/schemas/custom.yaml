schema:
  type: object
  properties:
    spec:
      type: object
      properties:
        size: {type: integer, minimum: 1, maximum: 10, exclusiveMaximum: true, default: 3}
        ratio: {type: number, multipleOf: 0.25}
        tier: {type: string, enum: [gold, tin]}
        code: {type: string, pattern: '^\d+$', minLength: 2, maxLength: 3}
        since: {type: string, format: date-time}
        note: {type: string, nullable: true, default: none}
        port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
        tags: {type: array, items: {type: string}, x-kubernetes-list-type: set, maxItems: 2}
        limits: {type: object, additionalProperties: {type: integer}, maxProperties: 1}
        network: {type: object, properties: {dns: {type: boolean, default: true}}}
        policy: {type: object, default: {}, properties: {retries: {type: integer, default: 1}}}
        free: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: object}}}
        template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
        source:
          type: object
          properties: {git: {type: string}, url: {type: string}}
          oneOf: [{required: [git]}, {required: [url]}]
        parts:
          type: array
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [name]
          items: {type: object, required: [name], properties: {name: {type: string}, role: {type: string, default: worker}}}
valid:
- {}
- {size: null, tier: null, note: null, unknown: 1}
- {size: 9, ratio: 0.75, tier: tin, code: "123", since: "2024-05-01T12:00:00+02:00", port: http, tags: [], limits: {a: 0}}
- {network: {other: 1}, port: 80, source: {git: a}}
- {free: {any: {thing: null}, known: {pruned: 1}}}
- {template: {apiVersion: v1, kind: Pod, metadata: {name: a, pruned: 1, labels: {}}, spec: {kept: 1}}}
- {parts: [{name: a, extra: 1}, {name: b, role: leader}]}
invalid:
- {size: 0}
- {size: 10}
- {size: "3"}
- {size: 1.5}
- {ratio: 0.3}
- {tier: iron}
- {code: "1"}
- {code: "1234"}
- {code: ab}
- {since: today}
- {port: true}
- {tags: [a, a]}
- {tags: [a, b, c]}
- {tags: [null]}
- {limits: {a: x}}
- {limits: {a: 1, b: 2}}
- {network: []}
- {source: {}}
- {source: {git: a, url: b}}
- {parts: [{role: a}]}
- {parts: [{name: a}, {name: a, role: b}]}
