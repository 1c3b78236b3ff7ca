# Adds the populator's dataSourceRef to the PVCs that a StatefulSet creates, since a claim template cannot be edited.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: ordinal-populate
  labels:
    app.kubernetes.io/part-of: csi-ordinal
spec:
  # A PVC that passed unchanged would get an empty disk.
  failurePolicy: Fail
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector:
      matchLabels:
        csi-ordinal.io/populate: "true"
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [persistentvolumeclaims]
  matchConditions:
    # A controller manager without --use-service-account-credentials is one user for all of its controllers.
    # The only other PVCs that it creates are those of ephemeral volumes, which belong to a pod.
    - name: made-by-a-statefulset
      expression: >-
        request.userInfo.username == 'system:serviceaccount:kube-system:statefulset-controller' ||
        (has(object.metadata.managedFields) && object.metadata.managedFields.all(m, m.manager == 'kube-controller-manager') &&
        !(has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o, o.kind == 'Pod')))
    # The API server copies each of dataSource and dataSourceRef to the other only after admission.
    - name: names-no-data
      expression: >-
        !has(object.spec.dataSource) && !has(object.spec.dataSourceRef) && !has(object.spec.volumeName) && !has(object.spec.selector)
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          [JSONPatch{op: 'add', path: '/spec/dataSourceRef',
          value: Object.spec.dataSourceRef{apiGroup: 'csi-ordinal.io', kind: 'MemberVolume', name: 'default'}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: ordinal-populate
  labels:
    app.kubernetes.io/part-of: csi-ordinal
spec:
  policyName: ordinal-populate
