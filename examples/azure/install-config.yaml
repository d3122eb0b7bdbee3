# Zones and sizes are left to the installer. With openshift-install on PATH, osImage can be left out too.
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
pullSecret: ''
