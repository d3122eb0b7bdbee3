apiVersion: template.openshift.io/v1
kind: Template
metadata:
  name: worker-health
parameters:
- name: TIMEOUT
  value: 600s
objects:
- apiVersion: machine.openshift.io/v1beta1
  kind: MachineHealthCheck
  metadata:
    name: workers
  spec:
    selector:
      matchLabels:
        machine.openshift.io/cluster-api-machine-role: worker
    maxUnhealthy: 1
    unhealthyConditions:
    - {type: Ready, status: "False", timeout: "${TIMEOUT}"}
    - {type: Ready, status: Unknown, timeout: "${TIMEOUT}"}
