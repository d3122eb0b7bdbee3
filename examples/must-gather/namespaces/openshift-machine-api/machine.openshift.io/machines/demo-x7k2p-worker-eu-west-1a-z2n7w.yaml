---
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  creationTimestamp: '2026-03-02T06:10:00Z'
  labels:
    machine.openshift.io/cluster-api-cluster: demo-x7k2p
    machine.openshift.io/cluster-api-machine-role: worker
    machine.openshift.io/cluster-api-machine-type: worker
    machine.openshift.io/cluster-api-machineset: demo-x7k2p-worker-eu-west-1a
  name: demo-x7k2p-worker-eu-west-1a-z2n7w
  namespace: openshift-machine-api
spec:
  providerID: aws:///eu-west-1a/i-0123456789abcdef0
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
      instanceType: m6i.xlarge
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
  addresses:
  - address: ip-10-0-4-17.eu-west-1.compute.internal
    type: InternalDNS
  phase: Provisioned
