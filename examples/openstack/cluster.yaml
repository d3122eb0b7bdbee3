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
        openstack:
        - availabilityZone: hall-a
          rootVolume:
            availabilityZone: store-a
            volumeType: ssd
        platform: OpenStack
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
            apiVersion: machine.openshift.io/v1alpha1
            cloudName: openstack
            cloudsSecret:
              name: openstack-cloud-credentials
              namespace: openshift-machine-api
            configDrive: false
            flavor: general.xlarge
            image: ""
            kind: OpenstackProviderSpec
            networks:
            - subnets:
              - filter:
                  id: 44444444-4444-4444-8444-444444444444
            primarySubnet: 44444444-4444-4444-8444-444444444444
            rootVolume:
              diskSize: 100
              sourceUUID: rhcos
            securityGroups:
            - name: demo-x7k2p-master
            serverGroupName: demo-x7k2p-master
            serverMetadata:
              Name: demo-x7k2p-master
              openshiftClusterID: demo-x7k2p
            tags:
            - openshiftClusterID=demo-x7k2p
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
      apiVersion: machine.openshift.io/v1alpha1
      availabilityZone: hall-a
      cloudName: openstack
      cloudsSecret:
        name: openstack-cloud-credentials
        namespace: openshift-machine-api
      configDrive: false
      flavor: general.xlarge
      image: ""
      kind: OpenstackProviderSpec
      networks:
      - subnets:
        - filter:
            id: 44444444-4444-4444-8444-444444444444
      primarySubnet: 44444444-4444-4444-8444-444444444444
      rootVolume:
        availabilityZone: store-a
        diskSize: 100
        sourceUUID: rhcos
        volumeType: ssd
      securityGroups:
      - name: demo-x7k2p-master
      serverGroupName: demo-x7k2p-master
      serverMetadata:
        Name: demo-x7k2p-master
        openshiftClusterID: demo-x7k2p
      tags:
      - openshiftClusterID=demo-x7k2p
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
      apiVersion: machine.openshift.io/v1alpha1
      availabilityZone: hall-a
      cloudName: openstack
      cloudsSecret:
        name: openstack-cloud-credentials
        namespace: openshift-machine-api
      configDrive: false
      flavor: general.xlarge
      image: ""
      kind: OpenstackProviderSpec
      networks:
      - subnets:
        - filter:
            id: 44444444-4444-4444-8444-444444444444
      primarySubnet: 44444444-4444-4444-8444-444444444444
      rootVolume:
        availabilityZone: store-a
        diskSize: 100
        sourceUUID: rhcos
        volumeType: ssd
      securityGroups:
      - name: demo-x7k2p-master
      serverGroupName: demo-x7k2p-master
      serverMetadata:
        Name: demo-x7k2p-master
        openshiftClusterID: demo-x7k2p
      tags:
      - openshiftClusterID=demo-x7k2p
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
      apiVersion: machine.openshift.io/v1alpha1
      availabilityZone: hall-a
      cloudName: openstack
      cloudsSecret:
        name: openstack-cloud-credentials
        namespace: openshift-machine-api
      configDrive: false
      flavor: general.xlarge
      image: ""
      kind: OpenstackProviderSpec
      networks:
      - subnets:
        - filter:
            id: 44444444-4444-4444-8444-444444444444
      primarySubnet: 44444444-4444-4444-8444-444444444444
      rootVolume:
        availabilityZone: store-a
        diskSize: 100
        sourceUUID: rhcos
        volumeType: ssd
      securityGroups:
      - name: demo-x7k2p-master
      serverGroupName: demo-x7k2p-master
      serverMetadata:
        Name: demo-x7k2p-master
        openshiftClusterID: demo-x7k2p
      tags:
      - openshiftClusterID=demo-x7k2p
      userDataSecret:
        name: master-user-data
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  labels:
    machine.openshift.io/cluster-api-cluster: demo-x7k2p
    machine.openshift.io/cluster-api-machine-role: worker
    machine.openshift.io/cluster-api-machine-type: worker
    machineconfiguration.openshift.io/osstream: rhel-10
  name: demo-x7k2p-worker-0
  namespace: openshift-machine-api
spec:
  replicas: 3
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-cluster: demo-x7k2p
      machine.openshift.io/cluster-api-machineset: demo-x7k2p-worker-0
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-cluster: demo-x7k2p
        machine.openshift.io/cluster-api-machine-role: worker
        machine.openshift.io/cluster-api-machine-type: worker
        machine.openshift.io/cluster-api-machineset: demo-x7k2p-worker-0
        machineconfiguration.openshift.io/osstream: rhel-10
    spec:
      lifecycleHooks: {}
      metadata: {}
      providerSpec:
        value:
          apiVersion: machine.openshift.io/v1alpha1
          availabilityZone: hall-a
          cloudName: openstack
          cloudsSecret:
            name: openstack-cloud-credentials
            namespace: openshift-machine-api
          configDrive: false
          flavor: general.large
          image: rhcos
          kind: OpenstackProviderSpec
          networks:
          - subnets:
            - filter:
                id: 44444444-4444-4444-8444-444444444444
          - noAllowedAddressPairs: true
            uuid: 33333333-3333-4333-8333-333333333333
          primarySubnet: 44444444-4444-4444-8444-444444444444
          securityGroups:
          - name: demo-x7k2p-worker
          serverGroupName: demo-x7k2p-worker-hall-a
          serverMetadata:
            Name: demo-x7k2p-worker
            openshiftClusterID: demo-x7k2p
          tags:
          - openshiftClusterID=demo-x7k2p
          userDataSecret:
            name: worker-user-data
