# Neither may read a Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shiftvet-hub-webhook
rules:
- apiGroups: [hive.openshift.io]
  resources: [clusterdeployments, clusterimagesets]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: shiftvet-hub-webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: shiftvet-hub-webhook}
subjects:
- {kind: ServiceAccount, name: shiftvet-webhook, namespace: openshift-machine-api}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shiftvet-hub-audit
rules:
- apiGroups: [hive.openshift.io]
  resources: [machinepools, clusterdeployments, clusterpools, clusterimagesets]
  verbs: [list]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: shiftvet-hub-audit
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: shiftvet-hub-audit}
subjects:
- {kind: ServiceAccount, name: shiftvet-audit, namespace: openshift-machine-api}
