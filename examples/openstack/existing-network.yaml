# An existing subnet and image, with root volumes.
apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
networking:
  machineNetwork:
  - cidr: 192.168.50.0/24
controlPlane:
  name: master
  platform:
    openstack:
      type: general.xlarge
      zones: [hall-a]
      rootVolume:
        size: 100
        types: [ssd]
        zones: [store-a]
compute:
- name: worker
  replicas: 3
  platform:
    openstack:
      type: general.large
      zones: [hall-a]
      additionalNetworkIDs: [33333333-3333-4333-8333-333333333333]
platform:
  openstack:
    cloud: example
    externalNetwork: public
    clusterOSImage: rhcos
    apiFloatingIP: 198.51.100.7
    apiVIPs: [192.168.50.5]
    ingressVIPs: [192.168.50.7]
    controlPlanePort:
      fixedIPs:
      - subnet:
          id: 44444444-4444-4444-8444-444444444444
pullSecret: ''
