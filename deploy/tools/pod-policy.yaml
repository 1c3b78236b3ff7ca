# Holds the controller's right to create pods to movers. The controller and the plugin also read the tools image
# from here, so the controller creates no pod in a cluster that lacks this policy.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ordinal-movers
  labels:
    app.kubernetes.io/part-of: csi-ordinal
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  matchConditions:
    - name: controller
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:ordinal-controller$')
  variables:
    - name: image
      expression: '"csi-ordinal-tools"'
    - name: containers
      expression: object.spec.containers
  # The lines of an expression are indented alike, since Kustomize would add empty lines among them otherwise.
  validations:
    - expression: >-
        !has(object.spec.initContainers) &&
        variables.containers.all(c, c.image == variables.image && c.?command.orValue([]) == ['ordinal-mover'])
      reason: Forbidden
      messageExpression: "'the controller may only run ordinal-mover from the image ' + variables.image"
    - expression: >-
        variables.containers.all(c,
        !has(c.lifecycle) && !has(c.livenessProbe) && !has(c.readinessProbe) && !has(c.startupProbe) &&
        c.?env.orValue([]).all(e, !e.name.matches('^(PATH$|LD_|RSYNC_)')) &&
        c.?volumeMounts.orValue([]).all(m, m.mountPath.matches('^/(tmp|key|(source|target)/[0-9]+)$')) &&
        c.?volumeDevices.orValue([]).all(d, d.devicePath.matches('^/(source|target)/[0-9]+$')))
      reason: Forbidden
      message: a mover may have no hook, probe, mount or variable that could run another program
    - expression: >-
        !object.spec.?automountServiceAccountToken.orValue(true) &&
        object.spec.?volumes.orValue([]).all(v, has(v.persistentVolumeClaim) || has(v.emptyDir) ||
        (has(v.secret) && v.secret.secretName == 'ordinal-mover-' + object.metadata.labels['csi-ordinal.io/mover'])) &&
        variables.containers.all(c, !has(c.envFrom) && c.?env.orValue([]).all(e, !has(e.valueFrom) || has(e.valueFrom.fieldRef)))
      reason: Forbidden
      message: a mover may have no token, no host path, and no Secret but its swap's own
    - expression: >-
        !object.spec.?hostNetwork.orValue(false) && !object.spec.?hostPID.orValue(false) && !object.spec.?hostIPC.orValue(false) &&
        !has(object.spec.resourceClaims) &&
        variables.containers.all(c,
        c.?ports.orValue([]).all(p, !has(p.hostPort)) &&
        !c.?securityContext.?privileged.orValue(false) &&
        !c.?securityContext.?allowPrivilegeEscalation.orValue(true) &&
        c.?securityContext.?readOnlyRootFilesystem.orValue(false) &&
        c.?securityContext.?capabilities.?add.orValue([]).all(name,
        name in ['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'MKNOD', 'SETFCAP']))
      reason: Forbidden
      message: a mover may have no access to the host, and only the capabilities that copying files needs
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ordinal-movers
  labels:
    app.kubernetes.io/part-of: csi-ordinal
spec:
  policyName: ordinal-movers
  validationActions: [Deny]
