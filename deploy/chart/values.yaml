# The image that has ordinal-controller on its PATH. Required, unless the chart was packaged with one.
image: ""

# With the tools image, a move can copy any volume. This lets the controller create pods from that image, and from no other.
tools:
  enabled: false
  image: ""

# Adds the admission policy that sends the new PVCs of StatefulSets to the populator, in namespaces with the label
# csi-ordinal.io/populate=true. The cluster must serve MutatingAdmissionPolicy. Helm never removes the policy:
# "kubectl ordinal check --uninstall" prints the command that does.
populatePolicy: false

# Secrets in the controller's namespace with which its image is pulled, as in [{name: registry}].
# The tools image runs in the namespace of the volume that it copies, and does not use these.
imagePullSecrets: []

# Where the controller runs, if not in the release's namespace. The chart neither creates nor deletes a namespace.
namespace: ""

# The controller's requests and limits. Any value here replaces all of the defaults, which are in base/controller/deployment.yaml.
resources: {}
tolerations: []
# Added to kubernetes.io/os: linux.
nodeSelector: {}
# More flags for the controller, as in [--max-stopped=2].
extraArgs: []

# These two need the CRDs of the Prometheus Operator. Give them the labels that your Prometheus selects.
serviceMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
