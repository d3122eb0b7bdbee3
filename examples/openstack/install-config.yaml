# The installer creates the network.
apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
controlPlane:
  name: master
  platform:
    openstack:
      type: general.xlarge
      zones: [hall-a, hall-b, hall-c]
compute:
- name: worker
  replicas: 3
  platform:
    openstack:
      type: general.large
      zones: [hall-a, hall-b]
platform:
  openstack:
    cloud: example
    externalNetwork: public
pullSecret: ''
