package cluster

import (
	"fmt"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// A TargetKind is what a user can name.
type TargetKind int

// The kinds of target. A member is named as its pod.
const (
	NoTarget TargetKind = iota
	SetTarget
	PodTarget
	ClaimTarget
	PVTarget
	SwapTarget
	DeploymentTarget
	SnapshotTarget
	RolloutTarget
	// IDTarget is a backend's volume ID. It has no spelling, and is tried when nothing else fits.
	IDTarget
)

// spellings are the names that kubectl takes for each kind, with the usual one first, and then the kind's API group.
var spellings = map[TargetKind]struct {
	names []string
	group string
}{
	SetTarget:        {[]string{"sts", "statefulset", "statefulsets"}, appsv1.GroupName},
	DeploymentTarget: {[]string{"deploy", "deployment", "deployments"}, appsv1.GroupName},
	PodTarget:        {names: []string{"pod", "po", "pods"}},
	ClaimTarget:      {names: []string{"pvc", "persistentvolumeclaim", "persistentvolumeclaims"}},
	PVTarget:         {names: []string{"pv", "persistentvolume", "persistentvolumes"}},
	SwapTarget:       {[]string{"swap", "swaps", "volumeswap", "volumeswaps"}, v1alpha1.Group},
	RolloutTarget:    {[]string{"rollout", "rollouts", "volumerollout", "volumerollouts"}, v1alpha1.Group},
	SnapshotTarget:   {[]string{"volumesnapshot", "volumesnapshots", "vs"}, snapshotv1.GroupName},
}

// kindOf reads RESOURCE, RESOURCE.GROUP or RESOURCE.VERSION.GROUP.
func kindOf(word string) TargetKind {
	versioned, plain := schema.ParseResourceArg(strings.ToLower(word))
	for kind, spelt := range spellings {
		inGroup := plain.Group == "" || plain.Group == spelt.group || (versioned != nil && versioned.Group == spelt.group)
		if inGroup && slices.Contains(spelt.names, plain.Resource) {
			return kind
		}
	}
	return NoTarget
}

// JoinKind turns kubectl's "KIND NAME..." into "KIND/NAME...". It leaves any other arguments as they are.
func JoinKind(args []string) []string {
	if len(args) < 2 || kindOf(args[0]) == NoTarget {
		return args
	}
	return sift.Map(args[1:], func(name string) string { return args[0] + "/" + name })
}

// A Target is what the user named.
type Target struct {
	Kind TargetKind
	Name string
	// Volumes is set by [Cluster.ResolveVolumes], and includes past ones. A set or a member may have none yet.
	Volumes []*Volume
}

// ParseTarget reads KIND/NAME or NAME. An unknown kind gives NoTarget.
func ParseTarget(typed string) Target {
	if kind, name, found := strings.Cut(typed, "/"); found {
		return Target{Kind: kindOf(kind), Name: name}
	}
	return Target{Kind: PodTarget, Name: typed}
}

// String is the usual spelling. Snapshots store it to name their series, so it must not change.
func (t Target) String() string {
	if spelt, has := spellings[t.Kind]; has && t.Kind != PodTarget {
		return spelt.names[0] + "/" + t.Name
	}
	return t.Name
}

// IsVolume tells whether the user named a volume itself, and not what has one.
func (t Target) IsVolume() bool { return t.Kind == PVTarget || t.Kind == IDTarget }

// ResolveVolumes finds the volumes that typed stands for, for the verbs that show or clean up. It needs [Cluster.JoinVolumes].
func (c *Cluster) ResolveVolumes(typed string) (Target, error) {
	t := ParseTarget(typed)
	var exists bool
	switch name := t.Name; {
	case name == "":
	case t.Kind == SetTarget:
		t.Volumes = sift.Only(c.LocalVolumes(), func(v *Volume) bool { return v.Set == name })
		exists = sift.Named(c.Sets, name) != nil
	case t.Kind == PodTarget:
		t.Volumes = sift.Only(c.LocalVolumes(), func(v *Volume) bool {
			return v.Member == name || (v.Claim != nil && sift.Named(c.PodsUsing(v), name) != nil)
		})
		exists = c.MemberNamed(name) != nil || sift.Named(c.Pods, name) != nil
	case t.Kind == DeploymentTarget:
		deployment := sift.Named(c.Deployments, name)
		exists = deployment != nil
		t.Volumes = sift.Only(c.LocalVolumes(), func(v *Volume) bool {
			inTemplate := exists && slices.Contains(ClaimsOf(&corev1.Pod{Spec: deployment.Spec.Template.Spec}), v.ClaimName)
			return inTemplate || slices.ContainsFunc(c.PodsUsing(v), func(pod *corev1.Pod) bool { return member.DeploymentOf(pod) == name })
		})
	case t.Kind == ClaimTarget:
		t.Volumes = sift.Only(c.LocalVolumes(), func(v *Volume) bool { return v.ClaimName == name })
	case t.Kind == PVTarget:
		t.Volumes = sift.Only(c.Volumes, func(v *Volume) bool { return v.PVName == name || (v.Record != nil && v.Record.Name == name) })
	}
	if exists || len(t.Volumes) > 0 || len(c.PastClaims(t)) > 0 {
		return t, nil
	}
	// An ID may have slashes. A console often shows only its last part, as with aws://us-east-1a/vol-1.
	for _, matches := range []func(*Volume) bool{
		func(v *Volume) bool { return v.ID == typed },
		func(v *Volume) bool { return strings.HasSuffix(v.ID, "/"+typed) || v.PVName == typed },
	} {
		if found := sift.Only(c.Volumes, matches); typed != "" && len(found) > 0 {
			return Target{Kind: IDTarget, Name: typed, Volumes: found}, nil
		}
	}
	return t, c.notFound(typed)
}

func (c *Cluster) notFound(typed string) error {
	t := ParseTarget(typed)
	message := fmt.Sprintf("no member, pod, PV or volume ID %q was found in %s", typed, c.Scope())
	switch kind := map[TargetKind]string{SetTarget: "StatefulSet", DeploymentTarget: "Deployment", ClaimTarget: "PVC"}[t.Kind]; {
	case kind != "":
		message = fmt.Sprintf("%s %q was not found in %s", kind, t.Name, c.Scope())
	case t.Kind == PVTarget:
		message = fmt.Sprintf("PV %q was not found", t.Name)
	case t.Kind != PodTarget:
		message = fmt.Sprintf("%q is not a target here; name a member, sts/NAME, deploy/NAME, pod/NAME, pvc/NAME, pv/NAME or a volume ID", typed)
	}
	if kinds := c.DescribeUnseen(Forbidden); kinds != "" {
		message += "; you may not list " + kinds
	}
	if sift.Named(c.Sets, typed) != nil {
		return fmt.Errorf("%s; the whole set is sts/%s", message, typed)
	}
	ofMembers := sift.Only(c.LocalVolumes(), func(v *Volume) bool { return v.Member != "" })
	names := sift.Map(ofMembers, func(v *Volume) string { return v.Member })
	return fmt.Errorf("%s; members: %s", message, text.List(sift.Unique(names)))
}

// MemberNamed is nil unless a live set has the member, or has had it and left a volume.
func (c *Cluster) MemberNamed(name string) *member.Member {
	for _, set := range c.Sets {
		digits, named := strings.CutPrefix(name, set.Name+"-")
		ordinal, ok := member.ParseOrdinal(digits)
		m := member.Member{Set: member.SetOf(set), Ordinal: ordinal}
		if named && ok && (m.InRange() || slices.ContainsFunc(c.LocalVolumes(), func(v *Volume) bool { return v.Member == name })) {
			return &m
		}
	}
	return nil
}
