# Serves with a certificate that somebody else keeps in the Secret lockstep-webhook-cert: tls.crt, tls.key and ca.crt.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: Deployment, name: lockstep}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --cert-dir=/certificates}
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: lockstep, namespace: lockstep-system}
    spec:
      template:
        spec:
          containers:
          - name: lockstep
            volumeMounts:
            - {name: certificates, mountPath: /certificates, readOnly: true}
          volumes:
          - name: certificates
            secret: {secretName: lockstep-webhook-cert}
# The operator then needs no Secret at all. Emptied, not left out, so that applying this revokes an earlier grant.
- target: {kind: Role, name: lockstep-certificates}
  patch: |
    - {op: replace, path: /rules, value: []}
