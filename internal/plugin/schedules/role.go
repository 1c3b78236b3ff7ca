package schedules

import (
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// spareMembers is how far a set can at least grow before a schedule with a hook must be made again.
const spareMembers = 10

func rule(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}

// rules are the least that a run needs in its namespace.
func (d *draft) rules() []rbacv1.PolicyRule {
	ofStatefulSet := d.set().Kind == ""
	claims := rule(corev1.GroupName, "persistentvolumeclaims", "list")
	pods := rule(corev1.GroupName, "pods", "get")
	snapshots := rule(snapshotv1.GroupName, "volumesnapshots", "list", "create", "delete")
	workloads := rule(appsv1.GroupName, "statefulsets", "list")
	if d.inTree {
		claims.Verbs = append(claims.Verbs, "get", "create") // for stand-ins, which the controller deletes
	}
	if d.hooked || !ofStatefulSet {
		pods.Verbs = append(pods.Verbs, "list")
	}
	if !ofStatefulSet {
		workloads.Resources = append(workloads.Resources, "deployments")
	}
	// --retain spares what a running swap reads.
	rules := []rbacv1.PolicyRule{workloads, claims, pods, rule(v1alpha1.Group, "volumeswaps", "list")}
	if !d.hooked {
		return append(rules, snapshots)
	}
	snapshots.Verbs = append(snapshots.Verbs, "patch")
	exec := rule(corev1.GroupName, "pods/exec", "get", "create")
	exec.ResourceNames = d.podNames()
	return append(rules, snapshots, exec)
}

// podNames are those of the pods in which the hook may run. It is nil where they cannot be foreseen, which allows all.
func (d *draft) podNames() []string {
	switch {
	case d.set().SharesClaims():
		return nil
	case d.set().Kind == v1alpha1.PodWorkload:
		return []string{d.set().Name}
	case d.oneMember:
		return member.Names(d.members)
	}
	grown := d.set()
	grown.Replicas = 2*max(grown.Replicas, int32(len(d.members))) + spareMembers
	return member.Names(grown.Present())
}
