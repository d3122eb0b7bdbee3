apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# A pod can mount only Secrets of its own namespace, and the cloud's credentials are in this one.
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
