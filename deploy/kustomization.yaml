apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: openshift-machine-api
labels:
- pairs:
    app.kubernetes.io/name: shiftvet
  includeSelectors: true
images:
- name: shiftvet
  newName: registry.example.com/shiftvet
  newTag: 0.1.0
resources:
- webhook.yaml
- admission.yaml
- audit.yaml
- network.yaml
- credentials.yaml
transformers:
# The operator reads requests in its own namespace only. Unlike `patches`, this runs after `namespace`.
- |
  apiVersion: builtin
  kind: PatchTransformer
  metadata: {name: requests}
  target: {kind: CredentialsRequest}
  patch: '[{"op": "replace", "path": "/metadata/namespace", "value": "openshift-cloud-credential-operator"}]'
