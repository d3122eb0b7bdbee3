# Broken on purpose: a size that is closed in one zone, and a zone that does not exist.
apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
controlPlane:
  name: master
  platform:
    azure:
      type: Standard_E8s_v5
compute:
- name: worker
  platform:
    azure:
      zones: ["1", "4"]
platform:
  azure:
    region: westeurope
    baseDomainResourceGroupName: dns
    defaultMachinePlatform:
      osImage: {publisher: example, offer: rhcos, sku: gen2, version: 1.0.0, plan: NoPurchasePlan}
pullSecret: ''
