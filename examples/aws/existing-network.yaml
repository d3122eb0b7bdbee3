# An existing VPC, with everything in one zone.
apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  aws:
    region: eu-west-1
    defaultMachinePlatform:
      amiID: ami-0123456789abcdef0
    vpc:
      subnets:
      - id: subnet-0aaaaaaaaaaaaaaa1
      - id: subnet-0bbbbbbbbbbbbbbb1
pullSecret: ''
