# Has cert-manager issue and renew the serving certificate.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
- ../cert-dir
resources:
- certificates.yaml
