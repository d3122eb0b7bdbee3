apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: shiftvet
  annotations:
    service.beta.openshift.io/inject-cabundle: "true"
webhooks:
- name: machines.shiftvet.openshift-machine-api.svc
  admissionReviewVersions: [v1]
  sideEffects: None
  # A cluster must be able to replace the machines that the webhook ran on.
  failurePolicy: Ignore
  timeoutSeconds: 10
  clientConfig:
    service: {namespace: openshift-machine-api, name: shiftvet-webhook, path: /validate}
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: openshift-machine-api
  # Deletion and the status subresource never come here.
  rules:
  - apiGroups: [machine.openshift.io]
    apiVersions: [v1, v1beta1]
    resources: [controlplanemachinesets, machinesets, machinesets/scale, machines, machinehealthchecks]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - apiGroups: [autoscaling.openshift.io]
    apiVersions: [v1, v1beta1]
    resources: [machineautoscalers, clusterautoscalers]
    operations: [CREATE, UPDATE]
    scope: "*"
