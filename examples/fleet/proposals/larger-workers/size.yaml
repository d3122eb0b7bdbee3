apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: any
spec:
  template:
    spec:
      providerSpec:
        value:
          instanceType: m7i.xlarge
