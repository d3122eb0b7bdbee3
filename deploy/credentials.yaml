# Read-only credentials: the roles of docs/credentials.md. The Cloud Credential Operator acts on the request for its
# cluster's own cloud, and passes over the others.
apiVersion: cloudcredential.openshift.io/v1
kind: CredentialsRequest
metadata:
  name: shiftvet-aws
  namespace: openshift-cloud-credential-operator
spec:
  secretRef: {name: shiftvet-cloud-credentials, namespace: openshift-machine-api}
  serviceAccountNames: [shiftvet-webhook, shiftvet-audit]
  providerSpec:
    apiVersion: cloudcredential.openshift.io/v1
    kind: AWSProviderSpec
    statementEntries:
    - effect: Allow
      resource: '*'
      action:
      - ec2:DescribeAddresses
      - ec2:DescribeAvailabilityZones
      - ec2:DescribeCapacityReservations
      - ec2:DescribeHosts
      - ec2:DescribeImages
      - ec2:DescribeInstanceTypeOfferings
      - ec2:DescribeInstanceTypes
      - ec2:DescribeInstances
      - ec2:DescribeInternetGateways
      - ec2:DescribeKeyPairs
      - ec2:DescribeNatGateways
      - ec2:DescribePlacementGroups
      - ec2:DescribePublicIpv4Pools
      - ec2:DescribeRegions
      - ec2:DescribeRouteTables
      - ec2:DescribeSecurityGroupVpcAssociations
      - ec2:DescribeSecurityGroups
      - ec2:DescribeSubnets
      - ec2:DescribeVpcAttribute
      - ec2:DescribeVpcs
      - ec2:GetAllowedImagesSettings
      - ec2:GetEbsDefaultKmsKeyId
      - elasticloadbalancing:DescribeLoadBalancers
      - iam:GetInstanceProfile
      - iam:GetRole
      - iam:SimulatePrincipalPolicy
      - kms:DescribeKey
      - route53:GetHostedZone
      - route53:ListHostedZonesByName
      - route53:ListResourceRecordSets
      - servicequotas:GetAWSDefaultServiceQuota
      - servicequotas:GetServiceQuota
---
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
---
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
---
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
