# For a running cluster, whose MachineSet is in ../aws/cluster.yaml.
apiVersion: autoscaling.openshift.io/v1
kind: ClusterAutoscaler
metadata:
  name: default
spec:
  resourceLimits:
    maxNodesTotal: 12
    cores: {min: 0, max: 64}
  scaleDown:
    enabled: true
    delayAfterAdd: 10m
---
apiVersion: autoscaling.openshift.io/v1beta1
kind: MachineAutoscaler
metadata:
  name: workers
  namespace: openshift-machine-api
spec:
  minReplicas: 3
  maxReplicas: 9
  scaleTargetRef:
    apiVersion: machine.openshift.io/v1beta1
    kind: MachineSet
    name: demo-x7k2p-worker-eu-west-1a
