apiVersion: v1
kind: ServiceAccount
metadata:
  name: shiftvet-webhook
---
# `oc scale` sends the count alone, so the webhook reads the set.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shiftvet-webhook
rules:
- apiGroups: [machine.openshift.io]
  resources: [machinesets]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shiftvet-webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: shiftvet-webhook}
subjects:
- {kind: ServiceAccount, name: shiftvet-webhook}
---
apiVersion: v1
kind: Service
metadata:
  name: shiftvet-webhook
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: shiftvet-webhook-tls
spec:
  selector:
    app.kubernetes.io/component: webhook
  ports:
  - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: shiftvet-webhook
spec:
  maxUnavailable: 1
  # A broken webhook must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: webhook
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shiftvet-webhook
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/component: webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/component: webhook
      annotations:
        openshift.io/required-scc: restricted-v2
    spec:
      serviceAccountName: shiftvet-webhook
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/component: webhook
      containers:
      - name: webhook
        image: shiftvet
        args:
        - webhook
        - --listen=0.0.0.0:8443
        - --tls-cert=/etc/shiftvet/tls/tls.crt
        - --tls-key=/etc/shiftvet/tls/tls.key
        - --cloud-secret=/etc/shiftvet/cloud
        - --drain-seconds=5
        ports:
        - {name: https, containerPort: 8443}
        livenessProbe:
          httpGet: {scheme: HTTPS, port: https, path: /healthz}
        readinessProbe:
          httpGet: {scheme: HTTPS, port: https, path: /readyz}
        resources:
          requests: {cpu: 10m, memory: 64Mi}
          limits: {memory: 512Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: tls, mountPath: /etc/shiftvet/tls, readOnly: true}
        - {name: cloud, mountPath: /etc/shiftvet/cloud, readOnly: true}
        - {name: identity, mountPath: /var/run/secrets/openshift/serviceaccount, readOnly: true}
      volumes:
      - name: tls
        secret: {secretName: shiftvet-webhook-tls}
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
