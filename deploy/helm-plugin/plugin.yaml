# Helm 4 takes a post-renderer by a plugin's name. This one runs kubectl-ordinal from the PATH.
apiVersion: v1
type: postrenderer/v1
name: ordinal
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: kubectl-ordinal
      args: [post-render]
