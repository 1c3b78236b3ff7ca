package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// unscheduled returns the scheduler's last word on a pod that has no node.
func (s subject) unscheduled() (message string, is bool) {
	if s.own == nil || s.own.Spec.NodeName != "" {
		return "", false
	}
	for _, condition := range s.own.Status.Conditions {
		if condition.Type == corev1.PodScheduled {
			message = condition.Message
		}
	}
	return message, true
}

// reached is the nodes that can reach all of the subject's volumes.
func (s subject) reached() []*corev1.Node {
	nodes := s.Nodes
	for _, v := range s.present {
		if v.PV != nil {
			nodes = sift.Only(nodes, placement.Reaches(v.PV))
		}
	}
	return nodes
}

// fit judges the nodes for pod as a swap would, but from the pods of one namespace.
func (s subject) fit(pod placement.Pod) placement.Judge {
	return placement.Fit(pod, placement.Cluster{Nodes: s.Nodes, Sight: placement.OwnNamespace, Pods: s.Pods})
}

func (s subject) claimsApart() *finding {
	if _, is := s.unscheduled(); !is || len(s.reached()) > 0 {
		return nil
	}
	placed := sift.Only(s.present, func(v *volume) bool { return v.PV != nil && len(volumes.Topology(v.PV)) > 0 })
	for i, a := range placed {
		for _, b := range placed[:i] {
			if !placement.Meet(volumes.Topology(a.PV), volumes.Topology(b.PV)) {
				f := &finding{Cause: "ClaimsApart", Summary: fmt.Sprintf(
					"Its claims are in different zones, %s in %s and %s in %s, so no node can reach both.", b.ClaimName, b.Zone, a.ClaimName, a.Zone)}
				s.showPlaces(f)
				s.offerClass(f)
				s.offerMove(f)
				return f
			}
		}
	}
	return nil
}

func (s subject) wrongZone() *finding {
	message, is := s.unscheduled()
	if !is {
		return nil
	}
	reached, fit := s.reached(), s.fit(placement.Pod{Pod: s.own})
	takes := fit.AtLeast(placement.Unsure)
	able := sift.Only(s.Nodes, takes)
	// The scheduler also knows of room, and its word is all there is for a user who cannot see nodes.
	blamed := placement.BlamesVolume(message)
	if !blamed && (len(able) == 0 || slices.ContainsFunc(reached, takes)) {
		return nil
	}
	f := &finding{Cause: "WrongZone", Summary: "Its volume and its pod are in different zones: no node that can take the pod can reach the volume."}
	s.showPlaces(f)
	suited := sift.Only(reached, fit.AtLeast(placement.NotNow))
	if s.Sees(cluster.Nodes) && s.Sees(cluster.PVs) {
		f.saw("Nodes that can reach the volume: %s.", describeNodes(reached))
		if why := fit.WhyNot(reached); why != "" {
			f.saw("The pod cannot run %s.", why)
		}
		f.saw("Nodes that the pod's selector, affinity, tolerations and spread allow now: %s.", describeNodes(able))
		if len(suited) == 0 {
			s.offerClass(f)
		}
	}
	s.offerMove(f)
	if node := sift.First(suited, func(node *corev1.Node) bool { return node.Spec.Unschedulable }); node != nil {
		f.offer(option, "If its node is to come back, that is enough.", s.session.Kubectl("uncordon", node.Name))
	}
	return f
}

func (s subject) showPlaces(f *finding) {
	for _, v := range s.present {
		if v.Zone != "" {
			f.saw("Claim %s is on %s, in zone %s.", v.ClaimName, v.Title(), v.Zone)
		}
	}
	if message, _ := s.unscheduled(); message != "" {
		f.saw("The scheduler says: %s", message)
	}
}

func describeNodes(nodes []*corev1.Node) string {
	var names []string
	for _, node := range nodes {
		facts := sift.Only([]string{node.Labels[corev1.LabelTopologyZone]}, func(zone string) bool { return zone != "" })
		if node.Spec.Unschedulable {
			facts = append(facts, "cordoned")
		}
		names = append(names, strings.TrimSuffix(node.Name+" ("+strings.Join(facts, ", ")+")", " ()"))
	}
	return text.List(names)
}

// offerClass comes before the move, since the member's start may make the set create its next claim.
func (s subject) offerClass(f *finding) {
	for _, class := range s.Classes {
		made := func(v *volume) bool {
			return v.PV != nil && v.PV.Annotations[storagehelpers.AnnDynamicallyProvisioned] != "" && v.PV.Spec.StorageClassName == class.Name
		}
		if slices.ContainsFunc(s.present, made) && ptr.Deref(class.VolumeBindingMode, "") != storagev1.VolumeBindingWaitForFirstConsumer {
			f.saw("StorageClass %s binds Immediate, so it picks a zone without regard to the pod.", class.Name)
			f.offer(lasting, "Make it a WaitForFirstConsumer class, so that new volumes follow their pods. This creates the class again under its name, "+
				"for all who use it, and leaves its volumes alone. Change it at its source too.",
				s.session.Kubectl("patch", "storageclass", class.Name, "--dry-run=client", "-o", "yaml", "-p", `{"volumeBindingMode":"WaitForFirstConsumer"}`).
					Pipe(s.session.Kubectl("replace", "--force", "-f", "-")))
		}
	}
}

func (s subject) offerMove(f *finding) {
	if s.slot == nil {
		f.saw("It is no StatefulSet's member, so move cannot help; give the pod a node that can reach its volumes.")
		return
	}
	fit := s.fit(placement.NextPod(*s.slot, s.own))
	if len(s.Nodes) > 0 && !slices.ContainsFunc(s.Nodes, fit.AtLeast(placement.Unsure)) {
		f.saw("A move would be refused until some node can take the pod. It cannot run %s.", fit.WhyNot(s.Nodes))
		return
	}
	needs := ""
	if s.Lacks(cluster.Swaps) {
		needs = " This needs the controller, which kubectl ordinal manifests prints."
	}
	obstacle := ""
	if s.Lacks(cluster.Snapshots) {
		obstacle = "this cluster has no VolumeSnapshots"
	}
	if v := sift.First(s.present, func(v *volume) bool { return v.PV != nil && v.PV.Spec.CSI == nil }); v != nil {
		obstacle = cmp.Or(obstacle, "Kubernetes cannot snapshot the in-tree PV "+v.PVName)
	}
	if obstacle == "" {
		f.offer(repair, "Move it, with its data, to where its pod can run."+needs, s.kubectl("ordinal", "move", s.name))
	} else {
		f.saw("Its data cannot be moved: %s.", obstacle)
	}
	f.offer(option, "Start it there on empty volumes, WITHOUT its data. The old ones are kept for a week."+needs, s.kubectl("ordinal", "move", s.name, "--empty"))
}
