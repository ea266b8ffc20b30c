# KServe's LLMInferenceServiceConfig: two field checks, and care for the presets that every LLM service builds on.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContract
metadata:
  name: kserve-llm-config
spec:
  targets:
  # Requests through v1alpha1 are converted and judged too.
  - {apiVersion: serving.kserve.io/v1alpha2, kind: LLMInferenceServiceConfig}
  whileTerminating: Skip
  params:
    namespace: kserve # where KServe keeps its presets
    preventDeletion: true # when false, deleting a preset only warns
    # Whole names, not a prefix: KServe leaves its pipeline-parallel presets unprotected.
    wellKnown:
    - kserve-config-llm-template
    - kserve-config-llm-decode-template
    - kserve-config-llm-prefill-template
    - kserve-config-llm-worker-data-parallel
    - kserve-config-llm-decode-worker-data-parallel
    - kserve-config-llm-prefill-worker-data-parallel
    - kserve-config-llm-scheduler
    - kserve-config-llm-scheduler-latency-predictor
    - kserve-config-llm-router-route
    - kserve-config-llm-tokenizer
    - kserve-config-llm-tracing
  fields:
  - name: baseRefs
    path: spec.baseRefs
    validations:
    - rule: self == []
      reason: Forbidden
      message: baseRefs is not a permitted field in LLMInferenceServiceConfig

  - name: schedulerReplicas
    path: spec.router.scheduler.replicas
    validations:
    - rule: type(self) == int && self > 0
      message: scheduler replicas must be greater than zero

  - name: wellKnownSpec
    path: spec
    when: object.?metadata.?name.orValue('') in params.wellKnown
    # A rule with oldSelf needs both sides; this makes dropping the whole spec warn too.
    absentMeans: {}
    validations:
    - rule: self == oldSelf
      severity: Warning
      message: >-
        modifying well-known config {namespace}/{name} is not recommended.
        Consider creating a custom config instead
  deletion:
  - name: wellKnownProtected
    when: |-
      params.preventDeletion == true
        && object.?metadata.?namespace.orValue('') == params.namespace
        && object.metadata.name in params.wellKnown
    message: well-known config {namespace}/{name} cannot be deleted

  - name: wellKnownUnprotected
    when: |-
      params.preventDeletion != true
        && object.?metadata.?namespace.orValue('') == params.namespace
        && object.metadata.name in params.wellKnown
    severity: Warning
    message: deleting well-known config {namespace}/{name} is not recommended
