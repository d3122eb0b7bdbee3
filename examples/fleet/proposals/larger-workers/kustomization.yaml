resources: [../../common]
patches:
- path: size.yaml
  target: {kind: MachineSet}
