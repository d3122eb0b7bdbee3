apiVersion: v1
kind: ServiceAccount
metadata:
  name: shiftvet-audit
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shiftvet-audit
rules:
- apiGroups: [machine.openshift.io]
  resources: [controlplanemachinesets, machinesets, machines, machinehealthchecks]
  verbs: [list]
- apiGroups: [autoscaling.openshift.io]
  resources: [machineautoscalers]
  verbs: [list]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shiftvet-audit
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: shiftvet-audit}
subjects:
- {kind: ServiceAccount, name: shiftvet-audit}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shiftvet-audit
rules:
- apiGroups: [autoscaling.openshift.io]
  resources: [clusterautoscalers]
  verbs: [list]
# A request that is pending may be why a Machine has no Node.
- apiGroups: [certificates.k8s.io]
  resources: [certificatesigningrequests]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: shiftvet-audit
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: shiftvet-audit}
subjects:
- {kind: ServiceAccount, name: shiftvet-audit, namespace: openshift-machine-api}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: shiftvet-audit
spec:
  # Events expire after three hours on OpenShift, and each run renews them.
  schedule: "17 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A finding fails the Job, and a second try would find it again.
      backoffLimit: 0
      activeDeadlineSeconds: 900
      template:
        metadata:
          labels:
            app.kubernetes.io/component: audit
          annotations:
            openshift.io/required-scc: restricted-v2
        spec:
          serviceAccountName: shiftvet-audit
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
          - name: audit
            image: shiftvet
            args: [audit, --events, --cloud-secret=/etc/shiftvet/cloud]
            resources:
              requests: {cpu: 10m, memory: 64Mi}
              limits: {memory: 512Mi}
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities: {drop: [ALL]}
            volumeMounts:
            - {name: cloud, mountPath: /etc/shiftvet/cloud, readOnly: true}
            - {name: identity, mountPath: /var/run/secrets/openshift/serviceaccount, readOnly: true}
          volumes:
          # It comes of credentials.yaml. Until then, references are listed as unverified.
          - name: cloud
            projected:
              sources:
              - secret: {name: shiftvet-cloud-credentials, optional: true}
          # With AWS STS, or workload identity on Azure or GCP, the Secret names this token.
          - name: identity
            projected:
              sources:
              - serviceAccountToken: {audience: openshift, path: token}
