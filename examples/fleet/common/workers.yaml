# Each cluster's pipeline fills this with envsubst.
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: ${INFRA_ID}-worker-${ZONE}
  namespace: openshift-machine-api
spec:
  replicas: 3
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-cluster: ${INFRA_ID}
      machine.openshift.io/cluster-api-machineset: ${INFRA_ID}-worker-${ZONE}
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-cluster: ${INFRA_ID}
        machine.openshift.io/cluster-api-machine-role: worker
        machine.openshift.io/cluster-api-machine-type: worker
        machine.openshift.io/cluster-api-machineset: ${INFRA_ID}-worker-${ZONE}
    spec:
      providerSpec:
        value:
          apiVersion: machine.openshift.io/v1beta1
          kind: AWSMachineProviderConfig
          ami:
            id: ${AMI}
          instanceType: ${INSTANCE_TYPE}
          blockDevices:
          - ebs: {volumeSize: 120, volumeType: gp3, encrypted: true}
          placement:
            region: eu-west-1
            availabilityZone: ${ZONE}
          subnet:
            filters:
            - name: tag:Name
              values: ["shared-private-${ZONE}"]
          securityGroups:
          - filters:
            - name: tag:Name
              values: ["${INFRA_ID}-node"]
          iamInstanceProfile:
            id: ${INFRA_ID}-worker-profile
          credentialsSecret:
            name: aws-cloud-credentials
          userDataSecret:
            name: worker-user-data
