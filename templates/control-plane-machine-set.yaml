# Rendered by shiftvet. Any change to the providerSpec replaces every control-plane machine;
# `shiftvet cpms` shows the rollout first.
apiVersion: machine.openshift.io/v1
kind: ControlPlaneMachineSet
metadata:
  labels:
    {{ labels|indent(4) }}
  name: cluster
  namespace: openshift-machine-api
spec:
  replicas: {{ replicas }}
  selector:
    matchLabels:
      {{ selector|indent(6) }}
  state: Active
  strategy: {}
  template:
    machineType: machines_v1beta1_machine_openshift_io
    machines_v1beta1_machine_openshift_io:
      {%- if let Some(failure_domains) = failure_domains %}
      failureDomains:
        {{ failure_domains|indent(8) }}
      {%- endif %}
      metadata:
        labels:
          {{ machine_labels|indent(10) }}
      spec:
        lifecycleHooks: {}
        metadata: {}
        providerSpec:
          value:
            {{ provider_spec|indent(12) }}
