# A cluster as ACM's console writes it, less the Secrets that are never committed.
apiVersion: hive.openshift.io/v1
kind: ClusterImageSet
metadata:
  name: approved
spec:
  releaseImage: registry.example.com/ocp-release:4.20.2-x86_64
---
apiVersion: hive.openshift.io/v1
kind: ClusterDeployment
metadata:
  name: demo
  namespace: demo
spec:
  baseDomain: example.com
  clusterName: demo
  platform:
    aws:
      region: eu-west-1
      credentialsSecretRef:
        name: demo-aws
  provisioning:
    imageSetRef:
      name: approved
    installConfigSecretRef:
      name: demo-install-config
  pullSecretRef:
    name: demo-pull-secret
---
apiVersion: v1
kind: Secret
metadata:
  name: demo-install-config
  namespace: demo
stringData:
  install-config.yaml: |
    apiVersion: v1
    metadata:
      name: demo
    baseDomain: example.com
    compute:
    - name: worker
      replicas: 3
      platform:
        aws:
          type: m6i.xlarge
    platform:
      aws:
        region: eu-west-1
    pullSecret: ""
