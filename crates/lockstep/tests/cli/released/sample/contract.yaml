apiVersion: lockstep.dev/v1alpha1
kind: FieldContract
metadata:
  name: database
spec:
  targets:
  - {apiVersion: example.com/v1, kind: Database}
  fields:
  # Filled in on creation, and then frozen.
  - name: storageClass
    path: spec.storageClass
    value: standard
    updatePolicy: Immutable

  # Either spelling is accepted. The current one is recorded in status, and the engine cannot change after that.
  - name: engine
    path: spec.engine
    required: true
    aliases: {postgres: postgresql}
    updatePolicy: Recorded
    record: {path: status.engine}
    validations:
    - rule: self in ['postgresql', 'mysql']
      message: must be postgresql or mysql, not "{actual}"

  # Compared as a quantity, so 10240Mi is the same as 10Gi.
  - name: storage
    path: spec.storage
    normalize: Quantity
    validations:
    - rule: "!quantity(self).isLessThan(quantity(oldSelf))"
      message: cannot shrink to {actual}

  deletion:
  - name: production
    when: object.metadata.?labels.?tier.orValue('') == 'production'
    message: "{name} is in production; remove its tier label first"
