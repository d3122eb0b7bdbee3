# For a Hive or ACM hub. Add it to the kustomization above, under `components`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- roles.yaml
- admission.yaml
patches:
# The webhook reads a pool's ClusterDeployment, for its region.
- patch: |
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: shiftvet-webhook
    automountServiceAccountToken: true
