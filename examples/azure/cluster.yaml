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
            acceleratedNetworking: true
            apiVersion: machine.openshift.io/v1beta1
            credentialsSecret:
              name: azure-cloud-credentials
              namespace: openshift-machine-api
            diagnostics:
              boot:
                storageAccountType: AzureManaged
            image:
              offer: rhcos
              publisher: example
              sku: gen2
              type: MarketplaceNoPlan
              version: "1.0.0"
            internalLoadBalancer: demo-x7k2p-internal
            kind: AzureMachineProviderSpec
            location: westeurope
            managedIdentity: demo-x7k2p-identity
            networkResourceGroup: network
            osDisk:
              diskSizeGB: 1024
              managedDisk:
                securityProfile: {}
                storageAccountType: Premium_LRS
              osType: Linux
            publicIP: false
            publicLoadBalancer: demo-x7k2p
            resourceGroup: demo-x7k2p-rg
            securityProfile: {}
            subnet: control-plane
            userDataSecret:
              name: master-user-data
            vmSize: Standard_D8as_v5
            vnet: shared
            zone: "1"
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
      acceleratedNetworking: true
      apiVersion: machine.openshift.io/v1beta1
      credentialsSecret:
        name: azure-cloud-credentials
        namespace: openshift-machine-api
      diagnostics:
        boot:
          storageAccountType: AzureManaged
      image:
        offer: rhcos
        publisher: example
        sku: gen2
        type: MarketplaceNoPlan
        version: "1.0.0"
      internalLoadBalancer: demo-x7k2p-internal
      kind: AzureMachineProviderSpec
      location: westeurope
      managedIdentity: demo-x7k2p-identity
      networkResourceGroup: network
      osDisk:
        diskSizeGB: 1024
        managedDisk:
          securityProfile: {}
          storageAccountType: Premium_LRS
        osType: Linux
      publicIP: false
      publicLoadBalancer: demo-x7k2p
      resourceGroup: demo-x7k2p-rg
      securityProfile: {}
      subnet: control-plane
      userDataSecret:
        name: master-user-data
      vmSize: Standard_D8as_v5
      vnet: shared
      zone: "1"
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
      acceleratedNetworking: true
      apiVersion: machine.openshift.io/v1beta1
      credentialsSecret:
        name: azure-cloud-credentials
        namespace: openshift-machine-api
      diagnostics:
        boot:
          storageAccountType: AzureManaged
      image:
        offer: rhcos
        publisher: example
        sku: gen2
        type: MarketplaceNoPlan
        version: "1.0.0"
      internalLoadBalancer: demo-x7k2p-internal
      kind: AzureMachineProviderSpec
      location: westeurope
      managedIdentity: demo-x7k2p-identity
      networkResourceGroup: network
      osDisk:
        diskSizeGB: 1024
        managedDisk:
          securityProfile: {}
          storageAccountType: Premium_LRS
        osType: Linux
      publicIP: false
      publicLoadBalancer: demo-x7k2p
      resourceGroup: demo-x7k2p-rg
      securityProfile: {}
      subnet: control-plane
      userDataSecret:
        name: master-user-data
      vmSize: Standard_D8as_v5
      vnet: shared
      zone: "1"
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
      acceleratedNetworking: true
      apiVersion: machine.openshift.io/v1beta1
      credentialsSecret:
        name: azure-cloud-credentials
        namespace: openshift-machine-api
      diagnostics:
        boot:
          storageAccountType: AzureManaged
      image:
        offer: rhcos
        publisher: example
        sku: gen2
        type: MarketplaceNoPlan
        version: "1.0.0"
      internalLoadBalancer: demo-x7k2p-internal
      kind: AzureMachineProviderSpec
      location: westeurope
      managedIdentity: demo-x7k2p-identity
      networkResourceGroup: network
      osDisk:
        diskSizeGB: 1024
        managedDisk:
          securityProfile: {}
          storageAccountType: Premium_LRS
        osType: Linux
      publicIP: false
      publicLoadBalancer: demo-x7k2p
      resourceGroup: demo-x7k2p-rg
      securityProfile: {}
      subnet: control-plane
      userDataSecret:
        name: master-user-data
      vmSize: Standard_D8as_v5
      vnet: shared
      zone: "1"
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  labels:
    machine.openshift.io/cluster-api-cluster: demo-x7k2p
    machine.openshift.io/cluster-api-machine-role: worker
    machine.openshift.io/cluster-api-machine-type: worker
    machineconfiguration.openshift.io/osstream: rhel-10
  name: demo-x7k2p-worker-westeurope1
  namespace: openshift-machine-api
spec:
  replicas: 3
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-cluster: demo-x7k2p
      machine.openshift.io/cluster-api-machineset: demo-x7k2p-worker-westeurope1
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-cluster: demo-x7k2p
        machine.openshift.io/cluster-api-machine-role: worker
        machine.openshift.io/cluster-api-machine-type: worker
        machine.openshift.io/cluster-api-machineset: demo-x7k2p-worker-westeurope1
        machineconfiguration.openshift.io/osstream: rhel-10
    spec:
      lifecycleHooks: {}
      metadata: {}
      providerSpec:
        value:
          acceleratedNetworking: true
          apiVersion: machine.openshift.io/v1beta1
          credentialsSecret:
            name: azure-cloud-credentials
            namespace: openshift-machine-api
          diagnostics: {}
          image:
            offer: rhcos
            publisher: example
            sku: gen2
            type: MarketplaceNoPlan
            version: "1.0.0"
          kind: AzureMachineProviderSpec
          location: westeurope
          managedIdentity: demo-x7k2p-identity
          networkResourceGroup: network
          osDisk:
            diskSizeGB: 128
            managedDisk:
              securityProfile: {}
              storageAccountType: Premium_LRS
            osType: Linux
          publicIP: false
          publicLoadBalancer: demo-x7k2p
          resourceGroup: demo-x7k2p-rg
          securityProfile: {}
          subnet: workers
          userDataSecret:
            name: worker-user-data
          vmSize: Standard_D4as_v5
          vnet: shared
          zone: "1"
