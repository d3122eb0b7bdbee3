# For a Hive or ACM hub. Add it to the kustomization above, under `components`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- roles.yaml
- admission.yaml
