# A running cluster in one zone: its ControlPlaneMachineSet, Machines and MachineSet.
---
apiVersion: machine.openshift.io/v1
kind: ControlPlaneMachineSet
metadata:
  labels:
    machine.openshift.io/cluster-api-cluster: demo-x7k2p
    machineconfiguration.openshift.io/osstream: rhel-10
  name: cluster
  namespace: openshift-machine-api
spec:
  replicas: 3
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-cluster: demo-x7k2p
      machine.openshift.io/cluster-api-machine-role: master
      machine.openshift.io/cluster-api-machine-type: master
  state: Active
  strategy: {}
  template:
    machineType: machines_v1beta1_machine_openshift_io
    machines_v1beta1_machine_openshift_io:
      failureDomains:
        aws:
        - placement:
            availabilityZone: eu-west-1a
          subnet:
            id: subnet-0aaaaaaaaaaaaaaa1
            type: ID
        platform: AWS
      metadata:
        labels:
          machine.openshift.io/cluster-api-cluster: demo-x7k2p
          machine.openshift.io/cluster-api-machine-role: master
          machine.openshift.io/cluster-api-machine-type: master
          machineconfiguration.openshift.io/osstream: rhel-10
      spec:
        lifecycleHooks: {}
        metadata: {}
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
                  arn: ""
                volumeSize: 120
                volumeType: gp3
            credentialsSecret:
              name: aws-cloud-credentials
            deviceIndex: 0
            iamInstanceProfile:
              id: demo-x7k2p-master-profile
            instanceType: m6i.xlarge
            kind: AWSMachineProviderConfig
            loadBalancers:
            - name: demo-x7k2p-int
              type: network
            - name: demo-x7k2p-ext
              type: network
            metadataServiceOptions: {}
            placement:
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
            - filters:
              - name: tag:Name
                values:
                - demo-x7k2p-controlplane
            subnet: {}
            tags:
            - name: kubernetes.io/cluster/demo-x7k2p
              value: owned
            userDataSecret:
              name: master-user-data
---
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  labels:
    machine.openshift.io/cluster-api-cluster: demo-x7k2p
    machine.openshift.io/cluster-api-machine-role: master
    machine.openshift.io/cluster-api-machine-type: master
    machineconfiguration.openshift.io/osstream: rhel-10
  name: demo-x7k2p-master-0
  namespace: openshift-machine-api
spec:
  lifecycleHooks: {}
  metadata: {}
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
            arn: ""
          volumeSize: 120
          volumeType: gp3
      credentialsSecret:
        name: aws-cloud-credentials
      deviceIndex: 0
      iamInstanceProfile:
        id: demo-x7k2p-master-profile
      instanceType: m6i.xlarge
      kind: AWSMachineProviderConfig
      loadBalancers:
      - name: demo-x7k2p-int
        type: network
      - name: demo-x7k2p-ext
        type: network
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
      - filters:
        - name: tag:Name
          values:
          - demo-x7k2p-controlplane
      subnet:
        id: subnet-0aaaaaaaaaaaaaaa1
      tags:
      - name: kubernetes.io/cluster/demo-x7k2p
        value: owned
      userDataSecret:
        name: master-user-data
---
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  labels:
    machine.openshift.io/cluster-api-cluster: demo-x7k2p
    machine.openshift.io/cluster-api-machine-role: master
    machine.openshift.io/cluster-api-machine-type: master
    machineconfiguration.openshift.io/osstream: rhel-10
  name: demo-x7k2p-master-1
  namespace: openshift-machine-api
spec:
  lifecycleHooks: {}
  metadata: {}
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
            arn: ""
          volumeSize: 120
          volumeType: gp3
      credentialsSecret:
        name: aws-cloud-credentials
      deviceIndex: 0
      iamInstanceProfile:
        id: demo-x7k2p-master-profile
      instanceType: m6i.xlarge
      kind: AWSMachineProviderConfig
      loadBalancers:
      - name: demo-x7k2p-int
        type: network
      - name: demo-x7k2p-ext
        type: network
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
      - filters:
        - name: tag:Name
          values:
          - demo-x7k2p-controlplane
      subnet:
        id: subnet-0aaaaaaaaaaaaaaa1
      tags:
      - name: kubernetes.io/cluster/demo-x7k2p
        value: owned
      userDataSecret:
        name: master-user-data
---
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  labels:
    machine.openshift.io/cluster-api-cluster: demo-x7k2p
    machine.openshift.io/cluster-api-machine-role: master
    machine.openshift.io/cluster-api-machine-type: master
    machineconfiguration.openshift.io/osstream: rhel-10
  name: demo-x7k2p-master-2
  namespace: openshift-machine-api
spec:
  lifecycleHooks: {}
  metadata: {}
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
            arn: ""
          volumeSize: 120
          volumeType: gp3
      credentialsSecret:
        name: aws-cloud-credentials
      deviceIndex: 0
      iamInstanceProfile:
        id: demo-x7k2p-master-profile
      instanceType: m6i.xlarge
      kind: AWSMachineProviderConfig
      loadBalancers:
      - name: demo-x7k2p-int
        type: network
      - name: demo-x7k2p-ext
        type: network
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
      - filters:
        - name: tag:Name
          values:
          - demo-x7k2p-controlplane
      subnet:
        id: subnet-0aaaaaaaaaaaaaaa1
      tags:
      - name: kubernetes.io/cluster/demo-x7k2p
        value: owned
      userDataSecret:
        name: master-user-data
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  labels:
    machine.openshift.io/cluster-api-cluster: demo-x7k2p
    machineconfiguration.openshift.io/osstream: rhel-10
  name: demo-x7k2p-worker-eu-west-1a
  namespace: openshift-machine-api
spec:
  replicas: 3
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-cluster: demo-x7k2p
      machine.openshift.io/cluster-api-machineset: demo-x7k2p-worker-eu-west-1a
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-cluster: demo-x7k2p
        machine.openshift.io/cluster-api-machine-role: worker
        machine.openshift.io/cluster-api-machine-type: worker
        machine.openshift.io/cluster-api-machineset: demo-x7k2p-worker-eu-west-1a
        machineconfiguration.openshift.io/osstream: rhel-10
    spec:
      lifecycleHooks: {}
      metadata: {}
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
                arn: ""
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
