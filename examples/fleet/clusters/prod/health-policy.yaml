apiVersion: policy.open-cluster-management.io/v1
kind: ConfigurationPolicy
metadata:
  name: worker-health
spec:
  remediationAction: enforce
  object-templates:
  - complianceType: musthave
    objectDefinition:
      apiVersion: machine.openshift.io/v1beta1
      kind: MachineHealthCheck
      metadata:
        name: workers
        namespace: openshift-machine-api
      spec:
        selector:
          matchLabels:
            machine.openshift.io/cluster-api-machine-role: worker
        maxUnhealthy: 40%
        unhealthyConditions:
        - {type: Ready, status: "False", timeout: 300s}
        - {type: Ready, status: Unknown, timeout: 300s}
