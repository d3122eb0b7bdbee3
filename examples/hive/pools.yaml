apiVersion: hive.openshift.io/v1
kind: MachinePool
metadata:
  name: demo-worker
  namespace: demo
spec:
  clusterDeploymentRef:
    name: demo
  name: worker
  replicas: 3
  platform:
    aws:
      type: m6i.xlarge
      rootVolume: {size: 120, type: gp3}
---
apiVersion: hive.openshift.io/v1
kind: MachinePool
metadata:
  name: demo-batch
  namespace: demo
spec:
  clusterDeploymentRef:
    name: demo
  name: batch
  autoscaling:
    minReplicas: 2
    maxReplicas: 6
  platform:
    aws:
      type: m7i.xlarge
      rootVolume: {size: 200, type: gp3}
      zones: [eu-west-1a, eu-west-1b]
