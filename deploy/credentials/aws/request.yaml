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
