# KServe's deployment mode: chosen at creation, recorded in status, and the same under its old and new names.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContract
metadata:
  name: kserve-deployment-mode
spec:
  targets:
  - {apiVersion: serving.kserve.io/v1beta1, kind: InferenceService}
  whileTerminating: Skip
  params:
    defaultMode: Knative # KServe's defaultDeploymentMode; "" for no default
  fields:
  - name: deploymentMode
    path: metadata.annotations["serving.kserve.io/deploymentMode"]
    # Every comparison and the record see the new name; the annotation keeps the user's spelling.
    aliases:
      RawDeployment: Standard
      Serverless: Knative
      "": Standard
    # Written on CREATE only, so changing the default leaves existing services alone.
    valueExpression: optional.ofNonZeroValue(params.defaultMode)
    updatePolicy: Recorded
    record: {path: status.deploymentMode}
    message: "update rejected: deploymentMode cannot be changed from '{expected}' to '{actual}'"
    validations:
    - rule: self in ['Standard', 'Knative', 'ModelMesh']
      message: >-
        invalid deployment mode "{actual}": the annotation, or else params.defaultMode,
        must be Standard, Knative or ModelMesh

  - name: canary
    path: spec.canary
    validations:
    - rule: self == [] || fields.deploymentMode == 'Standard'
      message: canary is only supported in Standard deployment mode
