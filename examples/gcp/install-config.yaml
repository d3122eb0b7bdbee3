# Zones and types are left to the installer. With openshift-install on PATH, osImage can be left out too.
apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  gcp:
    projectID: example-project
    region: europe-west4
    defaultMachinePlatform:
      osImage: {project: example-project, name: rhcos}
pullSecret: ''
