#!/bin/sh
# A resize and a move to three zones on each cloud, from recorded facts. It shows the forecasts and writes nothing.
set -eu
examples=$(dirname "$0")

preview() {
  cloud=$1
  shift
  printf '\n== %s: %s\n' "$cloud" "$*" >&2
  "${SHIFTVET:-shiftvet}" cpms "$examples/$cloud/cluster.yaml" --facts "$examples/$cloud/facts.json" "$@" >/dev/null
}

preview aws --type m6i.2xlarge
preview aws --zones eu-west-1a,eu-west-1b,eu-west-1c
preview azure --type Standard_D16as_v5
preview azure --zones 1,2,3
preview gcp --type n2-standard-8
preview gcp --zones europe-west4-a,europe-west4-b,europe-west4-c
preview openstack --type general.2xlarge
preview openstack --zones hall-a,hall-b,hall-c --volume-zones store-a,store-b,store-c
