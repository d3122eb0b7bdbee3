apiVersion: cloudcredential.openshift.io/v1
kind: CredentialsRequest
metadata:
  name: shiftvet-azure
  namespace: openshift-cloud-credential-operator
spec:
  secretRef: {name: shiftvet-cloud-credentials, namespace: openshift-machine-api}
  serviceAccountNames: [shiftvet-webhook, shiftvet-audit]
  providerSpec:
    apiVersion: cloudcredential.openshift.io/v1
    kind: AzureProviderSpec
    permissions:
    - Microsoft.Compute/availabilitySets/read
    - Microsoft.Compute/capacityReservationGroups/read
    - Microsoft.Compute/diskEncryptionSets/read
    - Microsoft.Compute/galleries/images/read
    - Microsoft.Compute/galleries/images/versions/read
    - Microsoft.Compute/images/read
    - Microsoft.Compute/locations/publishers/artifacttypes/offers/skus/versions/read
    - Microsoft.Compute/locations/usages/read
    - Microsoft.Compute/skus/read
    - Microsoft.Features/providers/features/read
    - Microsoft.ManagedIdentity/userAssignedIdentities/read
    - Microsoft.MarketplaceOrdering/offerTypes/publishers/offers/plans/agreements/read
    - Microsoft.Network/applicationSecurityGroups/read
    - Microsoft.Network/dnszones/A/read
    - Microsoft.Network/dnszones/AAAA/read
    - Microsoft.Network/dnszones/CNAME/read
    - Microsoft.Network/dnszones/read
    - Microsoft.Network/loadBalancers/read
    - Microsoft.Network/locations/usages/read
    - Microsoft.Network/networkSecurityGroups/read
    - Microsoft.Network/virtualNetworks/read
    - Microsoft.PolicyInsights/checkPolicyRestrictions/read
    - Microsoft.Resources/subscriptions/locations/read
    - Microsoft.Resources/subscriptions/providers/read
    - Microsoft.Resources/subscriptions/resourceGroups/read
    - Microsoft.Resources/subscriptions/resourceGroups/resources/read
    - Microsoft.Storage/storageAccounts/read
