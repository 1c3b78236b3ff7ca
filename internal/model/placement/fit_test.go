package placement_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
)

// scene is the pod db-0, and the nodes a1 and a2 in zone a, b1 in b and c1 in c. Each has four CPUs.
type scene struct {
	placement.Cluster
	pod placement.Pod
}

func newScene() *scene {
	s := &scene{pod: placement.Pod{Pod: newPod("db-0", "db")}}
	s.Sight, s.Namespaces = placement.AllPods, map[string]labels.Set{"ns": {}, "other": {"team": "x"}}
	for _, name := range []string{"a1", "a2", "b1", "c1"} {
		s.Nodes = append(s.Nodes, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"zone": name[:1], "host": name}},
			Status:     corev1.NodeStatus{Allocatable: cpu("4")},
		})
	}
	return s
}

func newPod(name, app string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, Labels: map[string]string{"app": app}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{}}},
	}
}

func cpu(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

// run puts a pod of app on each of nodes, and returns the last.
func (s *scene) run(app string, nodes ...string) (pod *corev1.Pod) {
	for _, node := range nodes {
		pod = newPod(app+"-on-"+node, app)
		pod.Spec.NodeName = node
		s.Pods = append(s.Pods, pod)
	}
	return pod
}

func (s *scene) taint(key string, effect corev1.TaintEffect) {
	s.Nodes[0].Spec.Taints = []corev1.Taint{{Key: key, Effect: effect}}
}

// crowd makes the pod want two CPUs, and returns a pod that has three of a1's.
func (s *scene) crowd() *corev1.Pod {
	other := s.run("web", "a1")
	s.pod.Spec.Containers[0].Resources.Requests, other.Spec.Containers[0].Resources.Requests = cpu("2"), cpu("3")
	return other
}

func (s *scene) spread() *corev1.TopologySpreadConstraint {
	s.pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: of("db"),
	}}
	return &s.pod.Spec.TopologySpreadConstraints[0]
}

func of(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func repel(pod *corev1.Pod, app, key string) *corev1.PodAffinityTerm {
	terms := []corev1.PodAffinityTerm{{LabelSelector: of(app), TopologyKey: key}}
	pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	return &terms[0]
}

func attract(pod *corev1.Pod, app, key string) *corev1.PodAffinityTerm {
	terms := []corev1.PodAffinityTerm{{LabelSelector: of(app), TopologyKey: key}}
	pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	return &terms[0]
}

// A fitCase wants one sign for each node: y for Yes, ? for Unsure, - for NotNow and x for Never.
type fitCase struct {
	want, why string
	arrange   func(*scene)
}

func runFitCases(t *testing.T, cases map[string]fitCase) {
	t.Helper()
	signs := map[placement.Answer]string{placement.Yes: "y", placement.Unsure: "?", placement.NotNow: "-", placement.Never: "x"}
	for name, c := range cases {
		s := newScene()
		c.arrange(s)
		slim := s.Cluster
		slim.Pods = nil
		for _, pod := range s.Pods {
			slim.Pods = append(slim.Pods, placement.AsNeighbour(pod))
		}
		for form, cluster := range map[string]placement.Cluster{"whole": s.Cluster, "slim": slim} {
			var got, why strings.Builder
			for _, node := range s.Nodes {
				verdict := placement.Fit(s.pod, cluster)(node)
				got.WriteString(signs[verdict.Answer])
				why.WriteString(verdict.Why + ". ")
			}
			if got.String() != c.want || !strings.Contains(why.String(), c.why) {
				t.Errorf("%s, with %s pods: got %s (%s), want %s (%s)", name, form, &got, &why, c.want, c.why)
			}
		}
	}
}

func TestFitJudgesTheNodeItself(t *testing.T) {
	runFitCases(t, map[string]fitCase{
		"no demands":        {"yyyy", "", func(*scene) {}},
		"selector":          {"xxyx", "node selector", func(s *scene) { s.pod.Spec.NodeSelector = map[string]string{"zone": "b"} }},
		"nodeName":          {"xyxx", "nodeName", func(s *scene) { s.pod.Spec.NodeName = "a2" }},
		"cordon":            {"-yyy", "cordoned", func(s *scene) { s.Nodes[0].Spec.Unschedulable = true }},
		"taint":             {"xyyy", `taint "gpu"`, func(s *scene) { s.taint("gpu", corev1.TaintEffectNoSchedule) }},
		"soft taint":        {"yyyy", "", func(s *scene) { s.taint("gpu", corev1.TaintEffectPreferNoSchedule) }},
		"being scaled down": {"-yyy", "ToBeDeleted", func(s *scene) { s.taint("ToBeDeletedByClusterAutoscaler", corev1.TaintEffectNoSchedule) }},
		"driver starting":   {"-yyy", "not-ready", func(s *scene) { s.taint("ebs.csi.aws.com/agent-not-ready", corev1.TaintEffectNoExecute) }},
		"tolerated taint": {"yyyy", "", func(s *scene) {
			s.taint("gpu", corev1.TaintEffectNoSchedule)
			s.pod.Spec.Tolerations = []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists}}
		}},
		"not ready, which every pod bears for a while": {"-yyy", "not-ready", func(s *scene) {
			s.taint(corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute)
			s.pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists, TolerationSeconds: new(int64(300))}}
		}},
		"another volume": {"yyxx", `PV "shared"`, func(s *scene) {
			pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "shared"}}
			pv.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "zone", Operator: corev1.NodeSelectorOpIn, Values: []string{"a"}}},
			}}}}
			s.Volumes = append(s.Volumes, pv)
		}},
	})
}

func TestFitCountsRoom(t *testing.T) {
	port := func(pod *corev1.Pod, protocol corev1.Protocol) {
		pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 53, Protocol: protocol}}
	}
	runFitCases(t, map[string]fitCase{
		"full":                 {"-yyy", "too little free cpu", func(s *scene) { s.crowd() }},
		"of another namespace": {"-yyy", "cpu", func(s *scene) { s.crowd().Namespace = "other" }},
		"exactly enough":       {"yyyy", "", func(s *scene) { s.crowd().Spec.Containers[0].Resources.Requests = cpu("2") }},
		"an ended pod":         {"yyyy", "", func(s *scene) { s.crowd().Status.Phase = corev1.PodSucceeded }},
		"the pod itself":       {"yyyy", "", func(s *scene) { s.crowd().Name = "db-0" }},
		"preemption":           {"?yyy", "preempts", func(s *scene) { s.crowd(); s.pod.Spec.Priority = new(int32(1)) }},
		"equal priority":       {"-yyy", "cpu", func(s *scene) { s.crowd(); s.pod.Spec.Priority = new(int32(0)) }},
		"never preempts": {"-yyy", "cpu", func(s *scene) {
			s.crowd()
			s.pod.Spec.Priority, s.pod.Spec.PreemptionPolicy = new(int32(1)), new(corev1.PreemptNever)
		}},
		"too many pods": {"-yyy", "as many pods", func(s *scene) {
			s.run("web", "a1")
			s.Nodes[0].Status.Allocatable[corev1.ResourcePods] = resource.MustParse("1")
		}},
		"host port":        {"yy-y", "host port 53", func(s *scene) { port(s.pod.Pod, ""); port(s.run("dns", "b1"), corev1.ProtocolTCP) }},
		"another protocol": {"yyyy", "", func(s *scene) { port(s.pod.Pod, ""); port(s.run("dns", "b1"), corev1.ProtocolUDP) }},
	})
}

func TestFitCountsPodAffinity(t *testing.T) {
	runFitCases(t, map[string]fitCase{
		"apart by node":         {"-yyy", "away from pod db-on-a1", func(s *scene) { repel(s.pod.Pod, "db", "host"); s.run("db", "a1") }},
		"apart by zone":         {"--yy", "anti-affinity", func(s *scene) { repel(s.pod.Pod, "db", "zone"); s.run("db", "a1") }},
		"a key that none has":   {"yyyy", "", func(s *scene) { repel(s.pod.Pod, "db", "rack"); s.run("db", "a1") }},
		"its namespace only":    {"yyyy", "", func(s *scene) { repel(s.pod.Pod, "db", "zone"); s.run("db", "a1").Namespace = "other" }},
		"a neighbour repels it": {"yy-y", "anti-affinity of pod web-on-b1", func(s *scene) { repel(s.run("web", "b1"), "db", "zone") }},
		"a stranger repels it, and is not named": {"yy-y", "of a pod of another namespace", func(s *scene) {
			stranger := s.run("web", "b1")
			stranger.Namespace, repel(stranger, "db", "zone").NamespaceSelector = "other", &metav1.LabelSelector{}
		}},
		"namespaces by label": {"--yy", "anti-affinity", func(s *scene) {
			repel(s.pod.Pod, "db", "zone").NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"team": "x"}}
			s.run("db", "b1", "a1").Namespace = "other"
		}},
		"matchLabelKeys": {"yy-y", "anti-affinity", func(s *scene) {
			repel(s.pod.Pod, "db", "zone").MatchLabelKeys = []string{"shard"}
			s.pod.Labels["shard"], s.run("db", "a1", "b1").Labels["shard"] = "1", "1"
		}},
		"mismatchLabelKeys": {"--yy", "anti-affinity", func(s *scene) {
			repel(s.pod.Pod, "db", "zone").MismatchLabelKeys = []string{"shard"}
			s.pod.Labels["shard"], s.run("db", "a1", "b1").Labels["shard"] = "1", "1"
		}},
		"beside a pod":            {"yy--", "not in the same zone", func(s *scene) { attract(s.pod.Pod, "web", "zone"); s.run("web", "a2") }},
		"beside a missing pod":    {"----", "affinity", func(s *scene) { attract(s.pod.Pod, "web", "zone") }},
		"the first of its kind":   {"yyyy", "", func(s *scene) { attract(s.pod.Pod, "db", "zone") }},
		"the second of its kind":  {"--y-", "affinity", func(s *scene) { attract(s.pod.Pod, "db", "zone"); s.run("db", "b1") }},
		"the first needs the key": {"----", "rack", func(s *scene) { attract(s.pod.Pod, "db", "rack") }},
	})
}

func TestFitCountsTopologySpread(t *testing.T) {
	honor := new(corev1.NodeInclusionPolicyHonor)
	drained := func(s *scene) *corev1.TopologySpreadConstraint {
		s.run("db", "a1", "b1")
		s.Nodes[3].Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}
		return s.spread()
	}
	runFitCases(t, map[string]fitCase{
		"an empty zone":          {"yy-y", "spread constraint on zone", func(s *scene) { s.spread(); s.run("db", "b1") }},
		"a wider skew":           {"yy-y", "spread", func(s *scene) { s.spread().MaxSkew = 2; s.run("db", "b1", "b1", "c1") }},
		"only a preference":      {"yyyy", "", func(s *scene) { s.spread().WhenUnsatisfiable = corev1.ScheduleAnyway; s.run("db", "b1") }},
		"a drained zone counts":  {"----", "spread", func(s *scene) { drained(s) }},
		"taints are honoured":    {"yyy-", "taint", func(s *scene) { drained(s).NodeTaintsPolicy = honor }},
		"too few zones are left": {"----", "spread", func(s *scene) { c := drained(s); c.NodeTaintsPolicy, c.MinDomains = honor, new(int32(3)) }},
		"another namespace":      {"yyyy", "", func(s *scene) { s.spread(); s.run("db", "b1").Namespace = "other" }},
		"a terminating pod":      {"yyyy", "", func(s *scene) { s.spread(); s.run("db", "b1").DeletionTimestamp = new(metav1.Now()) }},
		"a node with no zone":    {"yyy-", "spread", func(s *scene) { s.spread(); s.run("db", "a1", "b1"); delete(s.Nodes[3].Labels, "zone") }},
		"zones that it may not use": {"yyxx", "selector", func(s *scene) {
			s.spread()
			s.run("db", "a1")
			s.pod.Spec.NodeSelector = map[string]string{"zone": "a"}
		}},
		"matchLabelKeys": {"yy-y", "spread", func(s *scene) {
			s.spread().MatchLabelKeys = []string{"shard"}
			s.pod.Labels["shard"], s.run("db", "a1", "b1").Labels["shard"] = "1", "1"
		}},
	})
}

func TestFitSaysWhatItCannotTell(t *testing.T) {
	atHome := func(s *scene) { s.Sight, s.pod.Home = placement.OwnNamespace, "b1" }
	runFitCases(t, map[string]fitCase{
		"no pods were read":      {"????", "not all", func(s *scene) { s.crowd(); s.Sight = placement.NoPods }},
		"one namespace was read": {"-?y?", "not all", func(s *scene) { s.crowd(); atHome(s) }},
		"the wanted pod may be in another namespace": {"????", "not all", func(s *scene) {
			atHome(s)
			attract(s.pod.Pod, "web", "zone").Namespaces = []string{"other"}
		}},
		"another scheduler": {"-???", `"stork"`, func(s *scene) { s.crowd(); s.pod.Spec.SchedulerName = "stork" }},
		"the usual one":     {"yyyy", "", func(s *scene) { s.pod.Spec.SchedulerName = corev1.DefaultSchedulerName }},
		"a gate":            {"????", `"quota"`, func(s *scene) { s.pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "quota"}} }},
		"devices":           {"????", "resource claims", func(s *scene) { s.pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{}} }},
		"a RuntimeClass":    {"????", `"kata"`, func(s *scene) { s.pod.Spec.RuntimeClassName = new("kata") }},
		"one that admission has applied": {"yyyy", "", func(s *scene) {
			s.pod.Spec.RuntimeClassName, s.pod.UID = new("kata"), "live"
		}},
	})
}

func TestWhyNotGroupsNodesByReason(t *testing.T) {
	s := newScene()
	s.taint("gpu", corev1.TaintEffectNoSchedule)
	s.Nodes[1].Spec.Unschedulable, s.Nodes[2].Spec.Unschedulable = true, true
	const want = `on a2, b1: the node is cordoned; on a1: the pod does not tolerate the taint "gpu"`
	if got := placement.Fit(s.pod, s.Cluster).WhyNot(s.Nodes); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
