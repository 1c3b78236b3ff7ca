package inspect

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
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
				f := found(claimsApart, "The claims are in different places, %s in %s and %s in %s, so no node can reach both.",
					b.ClaimName, cmp.Or(b.Node, b.Zone), a.ClaimName, cmp.Or(a.Node, a.Zone))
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
	f := found(wrongZone, "No node that can take the pod can reach its volume.")
	s.showPlaces(f)
	suited := sift.Only(reached, fit.AtLeast(placement.NotNow))
	switch {
	case !s.Sees(cluster.Nodes, cluster.PVs):
	case len(reached) == 0:
		f.Summary = "No node of the cluster can reach the pod's volume."
		f.saw("The nodes that could reach the volume of %s have gone, or have lost the labels that its PV asks for.", s.name)
	case slices.ContainsFunc(reached, takes):
		f.Summary = "The nodes that can reach the pod's volume suit the pod, but the scheduler turns them down. Its message says why."
		f.saw("Nodes that suit %s and can reach its volume: %s.", s.name, describeNodes(suited))
	case len(suited) > 0:
		f.saw("Nodes that suit %s and can reach its volume: %s.", s.name, describeNodes(suited))
		f.saw("Pod %s cannot run %s.", s.name, fit.WhyNot(suited))
		f.saw("Nodes that can take %s now: %s.", s.name, describeNodes(able))
	default:
		f.saw("Pod %s cannot run %s.", s.name, fit.WhyNot(reached))
		f.saw("Nodes that can take %s now: %s.", s.name, describeNodes(able))
		s.offerClass(f)
	}
	s.offerMove(f)
	if node := sift.First(suited, func(node *corev1.Node) bool { return node.Spec.Unschedulable }); node != nil {
		f.offer(option, "If its node is to come back, that is enough.", s.session.Kubectl("uncordon", node.Name))
	}
	return f
}

// wrongNode finds a pod that was given a node before its claim got a volume elsewhere. Kubelet then waits for ever.
func (s subject) wrongNode(v *volume) *finding {
	if !s.starting() || v.PV == nil {
		return nil
	}
	if node := sift.Named(s.Nodes, s.own.Spec.NodeName); node == nil || placement.Reaches(v.PV)(node) {
		return nil
	}
	f := found(wrongNode, "Pod %s is on node %s, which cannot reach claim %s.", s.name, s.own.Spec.NodeName, v.ClaimName)
	f.saw("%s.", whereIs(v))
	if s.slot != nil && s.slot.Set.PodTemplate.Spec.NodeName != "" {
		f.saw("The set's pod template has spec.nodeName, which passes the scheduler by.")
	} else if s.replaceable() {
		f.offer(repair, "Delete the pod, which has not started, so that its successor is scheduled anew.", s.kubectl("delete", "pod", s.name, "--wait=false"))
	}
	return f
}

func (s subject) showPlaces(f *finding) {
	for _, v := range s.present {
		if v.Zone+v.Node != "" {
			f.saw("%s.", whereIs(v))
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
	const late = storagev1.VolumeBindingWaitForFirstConsumer
	for _, class := range s.Classes {
		made := func(v *volume) bool {
			return v.PV != nil && v.PV.Annotations[storagehelpers.AnnDynamicallyProvisioned] != "" && v.PV.Spec.StorageClassName == class.Name
		}
		if !slices.ContainsFunc(s.present, made) || ptr.Deref(class.VolumeBindingMode, "") == late {
			continue
		}
		f.saw("StorageClass %s binds Immediate, so it picks a zone without regard to the pod.", class.Name)
		if !managed(class) {
			f.offer(lasting, "Make it a WaitForFirstConsumer class, so that new volumes follow their pods. This creates the class again under its name, "+
				"for all who use it, and leaves its volumes alone. Change it at its source too.",
				s.session.Kubectl("patch", "storageclass", class.Name, "--dry-run=client", "-o", "yaml", "-p", `{"volumeBindingMode":"WaitForFirstConsumer"}`).
					Pipe(s.session.Kubectl("replace", "--force", "-f", "-")))
			continue
		}
		next := class.DeepCopy()
		next.TypeMeta, next.VolumeBindingMode = metav1.TypeMeta{APIVersion: storagev1.SchemeGroupVersion.String(), Kind: "StorageClass"}, new(late)
		next.ObjectMeta = metav1.ObjectMeta{Name: class.Name + "-wait"}
		if keepFor, has := class.Annotations[v1alpha1.KeepForAnnotation]; has {
			next.Annotations = map[string]string{v1alpha1.KeepForAnnotation: keepFor}
		}
		f.saw("The provider or a tool manages that class, and would put it back. Name the class %s in new claims and templates; %s.", next.Name, member.TemplateAdvice)
		if sift.Named(s.Classes, next.Name) == nil {
			f.offer(lasting, "Create a copy of the class that binds WaitForFirstConsumer, so that its volumes follow their pods.", s.create(next))
		}
	}
}

// managed tells whether a class has the marks of a cloud provider's add-on manager, or of a tool that installs it.
func managed(class *storagev1.StorageClass) bool {
	marks := labels.Merge(class.Labels, class.Annotations)
	return len(class.OwnerReferences) > 0 || slices.ContainsFunc([]string{
		"addonmanager.kubernetes.io/mode", "kubernetes.io/cluster-service", "components.gke.io/component-name", "app.kubernetes.io/managed-by",
		"argocd.argoproj.io/tracking-id", "kustomize.toolkit.fluxcd.io/name", "objectset.rio.cattle.io/id", "c3.doks.digitalocean.com/component",
	}, marks.Has)
}

func (s subject) offerMove(f *finding) {
	m, err := s.target()
	if err != nil {
		f.saw("A move would be refused now: %v.", err)
		return
	}
	if fit := s.fit(placement.NextPod(m, s.own)); len(s.Nodes) > 0 && !slices.ContainsFunc(s.Nodes, fit.AtLeast(placement.Unsure)) {
		f.saw("A move would be refused until some node can take pod %s. It cannot run %s.", s.name, fit.WhyNot(s.Nodes))
		return
	}
	if !s.copyFailed() {
		s.offerSwap(f, repair, "Move the member, with its data, to where its pod can run.",
			suggestion{[]member.Member{m}, v1alpha1.SwapSource{Current: true}, []string{"move", m.Name()}})
	}
	s.offerSwap(f, option, "Start the member elsewhere on empty volumes, WITHOUT its data. The old ones are kept for a week.",
		suggestion{[]member.Member{m}, v1alpha1.SwapSource{Empty: true}, []string{"move", m.Name(), "--empty"}})
}
