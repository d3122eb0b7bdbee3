# On OpenStack the operator can only copy the cluster's own credentials.
apiVersion: cloudcredential.openshift.io/v1
kind: CredentialsRequest
metadata:
  name: shiftvet-openstack
  namespace: openshift-cloud-credential-operator
spec:
  secretRef: {name: shiftvet-cloud-credentials, namespace: openshift-machine-api}
  serviceAccountNames: [shiftvet-webhook, shiftvet-audit]
  providerSpec:
    apiVersion: cloudcredential.openshift.io/v1
    kind: OpenStackProviderSpec
