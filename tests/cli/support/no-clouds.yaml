# Keeps tests from finding a real clouds.yaml in /etc/openstack.
clouds: {}
