# Broken on purpose: a type that does not take its disk type, and a zone that does not exist.
apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
controlPlane:
  name: master
  platform:
    gcp:
      type: n4-standard-4
      osDisk: {diskType: pd-ssd}
compute:
- name: worker
  platform:
    gcp:
      zones: [europe-west4-a, europe-west4-d]
platform:
  gcp:
    projectID: example-project
    region: europe-west4
    defaultMachinePlatform:
      osImage: {project: example-project, name: rhcos}
pullSecret: ''
