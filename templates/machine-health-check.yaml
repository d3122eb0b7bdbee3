# Rendered by shiftvet from shiftvet.yaml. It deletes the Machines that it finds unhealthy.
apiVersion: machine.openshift.io/v1beta1
kind: MachineHealthCheck
metadata:
  name: {{ name }}
  namespace: openshift-machine-api
spec:
  {{ spec|indent(2) }}
