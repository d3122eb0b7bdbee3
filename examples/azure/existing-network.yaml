# An existing virtual network, with everything in one zone.
apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  azure:
    region: westeurope
    baseDomainResourceGroupName: dns
    defaultMachinePlatform:
      osImage: {publisher: example, offer: rhcos, sku: gen2, version: 1.0.0, plan: NoPurchasePlan}
      zones: ["1"]
    networkResourceGroupName: network
    virtualNetwork: shared
    controlPlaneSubnet: control-plane
    computeSubnet: workers
pullSecret: ''
