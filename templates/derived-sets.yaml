# Derived by shiftvet from the cluster's own sets. A change to a template reaches new Machines only.
{% for object in objects -%}
---
{{ object }}
{% endfor %}
