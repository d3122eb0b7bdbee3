apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: shiftvet-hub
  annotations:
    service.beta.openshift.io/inject-cabundle: "true"
webhooks:
- name: hive.shiftvet.openshift-machine-api.svc
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 10
  clientConfig:
    service: {namespace: openshift-machine-api, name: shiftvet-webhook, path: /validate}
  # The webhook has one account's credentials, and would refuse the subnets of any other.
  namespaceSelector:
    matchLabels:
      shiftvet: enabled
  rules:
  - apiGroups: [hive.openshift.io]
    apiVersions: [v1]
    resources: [machinepools, clusterdeployments, clusterpools]
    operations: [CREATE, UPDATE]
    scope: Namespaced
