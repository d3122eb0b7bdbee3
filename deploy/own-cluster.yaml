# The infra ID, the region and the release. Nothing here may read a Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shiftvet-own-cluster
rules:
- apiGroups: [config.openshift.io]
  resources: [infrastructures, clusterversions]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: shiftvet-own-cluster
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: shiftvet-own-cluster}
subjects:
- {kind: ServiceAccount, name: shiftvet-webhook, namespace: openshift-machine-api}
- {kind: ServiceAccount, name: shiftvet-audit, namespace: openshift-machine-api}
