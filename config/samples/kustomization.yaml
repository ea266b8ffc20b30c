# database.yaml is left out: apply it once the contract is Ready, so that it gets its default.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- crd.yaml
- role.yaml
- contract.yaml
