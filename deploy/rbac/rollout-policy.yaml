# The controller creates swaps for a rollout, so a rollout needs the right that those swaps would.
# As with a swap, a right in one namespace is not enough to write the status.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ordinal-rollouts
  labels:
    app.kubernetes.io/part-of: csi-ordinal
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [csi-ordinal.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [volumerollouts, volumerollouts/status]
  validations:
    - expression: >-
        request.?subResource.orValue('') != 'status' ||
        authorizer.group('csi-ordinal.io').resource('volumerollouts').subresource('status').check('update').allowed()
      reason: Forbidden
      message: a rollout's status is the controller's; writing it needs the verb update on volumerollouts/status in all namespaces
    - expression: >-
        (oldObject != null && object.spec == oldObject.spec) ||
        authorizer.group('csi-ordinal.io').resource('volumeswaps').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: a rollout creates swaps, so it needs the verb create on volumeswaps in its namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ordinal-rollouts
  labels:
    app.kubernetes.io/part-of: csi-ordinal
spec:
  policyName: ordinal-rollouts
  validationActions: [Deny]
