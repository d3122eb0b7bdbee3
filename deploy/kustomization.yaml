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
- own-cluster.yaml
# Read-only credentials: the roles of docs/credentials.md. The Cloud Credential Operator acts on the request for its
# cluster's own cloud, and passes over the others. ccoctl does not, so each has a folder.
- credentials/aws/request.yaml
- credentials/azure/request.yaml
- credentials/gcp/request.yaml
- credentials/openstack/request.yaml
transformers:
# The operator reads requests in its own namespace only. Unlike `patches`, this runs after `namespace`.
- |
  apiVersion: builtin
  kind: PatchTransformer
  metadata: {name: requests}
  target: {kind: CredentialsRequest}
  patch: '[{"op": "replace", "path": "/metadata/namespace", "value": "openshift-cloud-credential-operator"}]'
