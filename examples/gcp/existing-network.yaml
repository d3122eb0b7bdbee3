# An existing network and service account, with everything in one zone.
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
      serviceAccount: nodes@example-project.iam.gserviceaccount.com
      zones: [europe-west4-a]
    network: shared
    controlPlaneSubnet: control-plane
    computeSubnet: workers
pullSecret: ''
