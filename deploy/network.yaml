# For a namespace that denies traffic by default. The cloud's addresses are not known in advance.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: shiftvet
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: shiftvet
  policyTypes: [Ingress, Egress]
  ingress:
  - ports:
    - {protocol: TCP, port: 8443}
  egress:
  - {}
