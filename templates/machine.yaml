# Rendered by shiftvet. This object adopts the control-plane server of the same name.
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  labels:
    {{ labels|indent(4) }}
  name: {{ name }}
  namespace: openshift-machine-api
spec:
  lifecycleHooks: {}
  metadata: {}
  providerSpec:
    value:
      {{ provider_spec|indent(6) }}
