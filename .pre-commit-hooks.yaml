- id: shiftvet
  name: shiftvet
  description: Check OpenShift install-configs and machine manifests, with the shiftvet on PATH
  entry: shiftvet check --allow-empty
  args: [--offline]
  language: system
  files: \.(ya?ml|json)$
  # Rules about several objects need all the files in one run.
  require_serial: true
