version: 1
exclude: [vendor/]
vars:
  AMI: ami-0123456789abcdef0
  INSTANCE_TYPE: m6i.xlarge
accounts:
  main:
    awsProfile: main
    facts: facts/main.json
clusters:
- name: prod
  paths: [common, clusters/prod]
  account: main
  openshiftVersion: "4.20"
  vars: {INFRA_ID: prod-x7k2p, ZONE: eu-west-1a}
- name: test
  paths: [common, clusters/test]
  account: main
  openshiftVersion: "5.0"
  vars: {INFRA_ID: test-m4q9z, ZONE: eu-west-1c}
