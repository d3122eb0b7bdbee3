# Rendered by shiftvet. A change to the template reaches new Machines only.
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  labels:
    {{ labels|indent(4) }}
  name: {{ name }}
  namespace: openshift-machine-api
spec:
  replicas: {{ replicas }}
  selector:
    matchLabels:
      {{ selector|indent(6) }}
  template:
    metadata:
      labels:
        {{ machine_labels|indent(8) }}
    spec:
      lifecycleHooks: {}
      {%- if let Some(node_labels) = node_labels %}
      metadata:
        labels:
          {{ node_labels|indent(10) }}
      taints:
      - effect: NoSchedule
        key: node-role.kubernetes.io/edge
      {%- else %}
      metadata: {}
      {%- endif %}
      providerSpec:
        value:
          {{ provider_spec|indent(10) }}
