- id: shiftvet
  name: shiftvet
  description: Check the OpenShift install-configs and machine manifests that have changed, with the shiftvet on PATH
  entry: shiftvet check --allow-empty
  args: [--offline]
  language: system
  files: (?i)\.(ya?ml|json|j2|jinja2?|tmpl|gotmpl|tpl|tftpl|templ|template|in|envsubst|erb|hbs)$|(^|/)Kustomization$|(^|/)templates/
  # Rules about several objects need all the files in one run.
  require_serial: true
- id: shiftvet-repository
  name: shiftvet (whole repository)
  description: Check the whole repository, so that rules about several files see them all
  entry: shiftvet check --allow-empty .
  args: [--offline]
  language: system
  files: (?i)\.(ya?ml|json|j2|jinja2?|tmpl|gotmpl|tpl|tftpl|templ|template|in|envsubst|erb|hbs)$|(^|/)Kustomization$|(^|/)templates/
  pass_filenames: false
