apiVersion: cloudcredential.openshift.io/v1
kind: CredentialsRequest
metadata:
  name: shiftvet-gcp
  namespace: openshift-cloud-credential-operator
spec:
  secretRef: {name: shiftvet-cloud-credentials, namespace: openshift-machine-api}
  serviceAccountNames: [shiftvet-webhook, shiftvet-audit]
  providerSpec:
    apiVersion: cloudcredential.openshift.io/v1
    kind: GCPProviderSpec
    skipServiceCheck: true
    permissions:
    - cloudkms.cryptoKeys.get
    - compute.acceleratorTypes.list
    - compute.diskTypes.list
    - compute.images.get
    - compute.images.getFromFamily
    - compute.machineTypes.get
    - compute.machineTypes.list
    - compute.networks.list
    - compute.projects.get
    - compute.regions.get
    - compute.subnetworks.list
    - compute.targetPools.get
    - compute.zones.list
    - dns.managedZones.list
    - dns.resourceRecordSets.list
    - iam.serviceAccounts.get
    - resourcemanager.hierarchyNodes.listEffectiveTags
    - resourcemanager.tagValues.get
    - serviceusage.quotas.get
    - serviceusage.services.list
