# RBAC cannot say "only this node's". This policy does, from the node name in a pod-bound token.
# Others are exempt by a verb on volumeholds: hold-any for every hold, hold-attach for Attach holds.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ordinal-holds
  labels:
    app.kubernetes.io/part-of: csi-ordinal
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [csi-ordinal.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [volumeholds]
  variables:
    # A hold's kind and node cannot change, so either version of it will do.
    - name: hold
      expression: "oldObject != null ? oldObject : object"
    - name: node
      expression: "request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')"
  validations:
    - expression: >-
        (variables.hold.spec.kind == 'Mount' && variables.hold.spec.node == variables.node) ||
        (variables.hold.spec.kind == 'Attach' && authorizer.group('csi-ordinal.io').resource('volumeholds').check('hold-attach').allowed()) ||
        authorizer.group('csi-ordinal.io').resource('volumeholds').check('hold-any').allowed()
      reason: Forbidden
      messageExpression: >-
        'this hold is of node "' + variables.hold.spec.node + '", and the caller has a token of node "' + variables.node +
        '"; changing another node\'s hold needs the verb hold-any on volumeholds'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ordinal-holds
  labels:
    app.kubernetes.io/part-of: csi-ordinal
spec:
  policyName: ordinal-holds
  validationActions: [Deny]
