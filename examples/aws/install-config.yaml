# Zones and types are left to the installer. With openshift-install on PATH, amiID can be left out too.
apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  aws:
    region: eu-west-1
    defaultMachinePlatform:
      amiID: ami-0123456789abcdef0
pullSecret: ''
