---
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  creationTimestamp: '2026-03-02T08:55:00Z'
  labels:
    machine.openshift.io/cluster-api-cluster: demo-x7k2p
    machine.openshift.io/cluster-api-machine-role: worker
    machine.openshift.io/cluster-api-machine-type: worker
    machine.openshift.io/cluster-api-machineset: demo-x7k2p-gpu-eu-west-1a
  name: demo-x7k2p-gpu-eu-west-1a-8kq4d
  namespace: openshift-machine-api
spec:
  providerSpec:
    value:
      ami:
        id: ami-0123456789abcdef0
      apiVersion: machine.openshift.io/v1beta1
      blockDevices:
      - ebs:
          encrypted: true
          iops: 0
          kmsKey:
            arn: ''
          volumeSize: 120
          volumeType: gp3
      credentialsSecret:
        name: aws-cloud-credentials
      deviceIndex: 0
      iamInstanceProfile:
        id: demo-x7k2p-worker-profile
      instanceType: g5.2xlarge
      kind: AWSMachineProviderConfig
      metadataServiceOptions: {}
      placement:
        availabilityZone: eu-west-1a
        region: eu-west-1
      securityGroups:
      - filters:
        - name: tag:Name
          values:
          - demo-x7k2p-node
      - filters:
        - name: tag:Name
          values:
          - demo-x7k2p-lb
      subnet:
        id: subnet-0aaaaaaaaaaaaaaa1
      tags:
      - name: kubernetes.io/cluster/demo-x7k2p
        value: owned
      userDataSecret:
        name: worker-user-data
status:
  errorMessage: 'error launching instance: You have requested more vCPU capacity than your current vCPU limit of
    0 allows'
  errorReason: InvalidConfiguration
  phase: Failed
