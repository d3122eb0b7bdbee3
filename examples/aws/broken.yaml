# Broken on purpose: a type that one zone lacks, and a misspelt key.
apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
controlPlane:
  name: master
  platform:
    aws:
      type: m7i.xlarge
      zones: [eu-west-1a, eu-west-1b, eu-west-1c]
compute:
- name: worker
  platform:
    aws:
      instanceType: m6i.large
platform:
  aws:
    region: eu-west-1
    defaultMachinePlatform:
      amiID: ami-0123456789abcdef0
pullSecret: ''
