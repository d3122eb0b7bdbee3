# Broken on purpose: a zone and a flavor that do not exist.
apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
controlPlane:
  name: master
  platform:
    openstack:
      type: general.xlarge
      zones: [hall-a, hall-b, hall-d]
compute:
- name: worker
  replicas: 3
  platform:
    openstack:
      type: general.lagre
platform:
  openstack:
    cloud: example
    externalNetwork: public
pullSecret: ''
