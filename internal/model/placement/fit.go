package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
)

// Answer says whether a pod can run on a node. A greater answer is a better one.
type Answer int

const (
	// Never means that the node is of the wrong kind for the pod.
	Never Answer = iota
	// NotNow means that something is in the way that may pass, such as a cordon or other pods.
	NotNow
	// Unsure means that nothing is known to be in the way, and that something could not be checked.
	Unsure
	// Yes means that the scheduler could choose the node at this moment.
	Yes
)

// Verdict is an answer with its reason, which is empty for Yes.
type Verdict struct {
	Answer Answer
	Why    string
}

// Judge gives the verdict on a node.
type Judge func(*corev1.Node) Verdict

// Sight is how many of the cluster's pods the caller has read.
type Sight int

const (
	// NoPods is the proxy's sight. Only the node itself is judged.
	NoPods Sight = iota
	// OwnNamespace is the pods of the pod's namespace.
	OwnNamespace
	// AllPods is every pod, and the labels of every namespace.
	AllPods
)

// Cluster is what is known of the pod's surroundings.
type Cluster struct {
	Nodes []*corev1.Node
	Sight Sight
	// Pods may include the pod itself, and pods that have ended or have no node. Those are not counted.
	Pods []*corev1.Pod
	// Namespaces has each namespace's labels, by name.
	Namespaces map[string]labels.Set
	// Volumes are PVs that the node has to reach.
	Volumes []*corev1.PersistentVolume
}

// A check returns why the node will not do, or "".
type check func(*corev1.Node) string

// Fit is the one answer to "can this pod run there". It follows the filters of Kubernetes' scheduler.
func Fit(pod Pod, c Cluster) Judge {
	type rule struct {
		answer Answer
		check  check
	}
	rules := []rule{
		{Never, checkSelector(pod.Pod)},
		{Never, checkLastingTaints(pod.Pod)},
		{Never, checkVolumes(c.Volumes)},
		{NotNow, checkPassingTaints(pod.Pod)},
	}
	if c.Sight != NoPods {
		n := newNeighbours(pod.Pod, c)
		rules = append(rules,
			rule{NotNow, n.checkAntiAffinity()},
			rule{NotNow, n.checkAffinity()},
			rule{NotNow, n.checkSpread()},
			rule{NotNow, n.checkPorts},
			rule{NotNow, n.checkRoom},
			rule{Unsure, n.checkPreemption})
	}
	rules = append(rules, rule{Unsure, checkSight(pod, c.Sight)}, rule{Unsure, checkScheduler(pod.Pod)})
	return func(node *corev1.Node) Verdict {
		for _, r := range rules {
			if why := r.check(node); why != "" {
				return Verdict{r.answer, why}
			}
		}
		return Verdict{Answer: Yes}
	}
}

// AtLeast tests whether a node gets this answer or a better one.
func (j Judge) AtLeast(answer Answer) NodeTest {
	return func(node *corev1.Node) bool { return j(node).Answer >= answer }
}

// WhyNot says what keeps the pod off nodes, as in "on n1, n2: the node is cordoned". The nearest misses come first.
// It is empty if nothing is known to be in the way on any of them.
func (j Judge) WhyNot(nodes []*corev1.Node) string {
	const most = 4
	names := map[Verdict][]string{}
	for _, node := range nodes {
		if verdict := j(node); verdict.Answer < Unsure {
			names[verdict] = append(names[verdict], node.Name)
		}
	}
	verdicts := slices.SortedFunc(maps.Keys(names), func(a, b Verdict) int {
		return cmp.Or(cmp.Compare(b.Answer, a.Answer), cmp.Compare(a.Why, b.Why))
	})
	var parts []string
	for _, verdict := range verdicts[:min(len(verdicts), most)] {
		parts = append(parts, fmt.Sprintf("on %s: %s", text.List(names[verdict]), verdict.Why))
	}
	return strings.Join(parts, "; ")
}

func checkSelector(pod *corev1.Pod) check {
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	return func(node *corev1.Node) string {
		if pod.Spec.NodeName != "" && pod.Spec.NodeName != node.Name {
			return "the pod's nodeName names another node"
		}
		// A term that does not parse matches nothing, as in the scheduler.
		if matches, _ := affinity.Match(node); !matches {
			return "the pod's node selector or node affinity does not match"
		}
		return ""
	}
}

func checkVolumes(pvs []*corev1.PersistentVolume) check {
	return func(node *corev1.Node) string {
		for _, pv := range pvs {
			if !Reaches(pv)(node) {
				return fmt.Sprintf("the pod also mounts PV %q, which the node cannot reach", pv.Name)
			}
		}
		return ""
	}
}

// checkSight doubts a node that may have pods which the caller has not read. The pod has its place on its home node.
func checkSight(pod Pod, sight Sight) check {
	looksAbroad := slices.ContainsFunc(slices.Concat(affinityTerms(pod.Pod), antiAffinityTerms(pod.Pod)),
		func(term corev1.PodAffinityTerm) bool { return leavesNamespace(term, pod.Namespace) })
	return func(node *corev1.Node) string {
		if sight == AllPods || (sight == OwnNamespace && node.Name == pod.Home && !looksAbroad) {
			return ""
		}
		return "not all of the cluster's pods were read"
	}
}

// usualSchedulers are the names under which Kubernetes' scheduler runs with its usual filters.
var usualSchedulers = []string{"", corev1.DefaultSchedulerName, "gke.io/optimize-utilization-scheduler"}

// checkScheduler doubts a pod that is placed by rules that cannot be read from the pod and the nodes.
func checkScheduler(pod *corev1.Pod) check {
	why := ""
	switch spec := &pod.Spec; {
	case !slices.Contains(usualSchedulers, spec.SchedulerName):
		why = fmt.Sprintf("the pod is placed by the scheduler %q, whose rules are not known", spec.SchedulerName)
	case len(spec.SchedulingGates) > 0:
		why = fmt.Sprintf("the pod has the scheduling gate %q, whose owner may narrow its nodes", spec.SchedulingGates[0].Name)
	case len(spec.ResourceClaims) > 0:
		why = "the pod has resource claims, and the nodes' devices are not counted"
	case spec.RuntimeClassName != nil && pod.UID == "":
		why = fmt.Sprintf("there is no pod yet to show what RuntimeClass %q adds to the template", *spec.RuntimeClassName)
	}
	return func(*corev1.Node) string { return why }
}

// neighbours are the other pods that take up a place on a node.
type neighbours struct {
	pod     *corev1.Pod
	cluster Cluster
	onNode  map[string][]*corev1.Pod
}

func newNeighbours(pod *corev1.Pod, c Cluster) neighbours {
	n := neighbours{pod: pod, cluster: c, onNode: map[string][]*corev1.Pod{}}
	for _, other := range c.Pods {
		if !lifecycle.PodEnded(other) && (other.Name != pod.Name || other.Namespace != pod.Namespace) {
			n.onNode[other.Spec.NodeName] = append(n.onNode[other.Spec.NodeName], other)
		}
	}
	return n
}

// all yields each neighbour with its node.
func (n neighbours) all(yield func(*corev1.Pod, *corev1.Node) bool) {
	for _, node := range n.cluster.Nodes {
		for _, other := range n.onNode[node.Name] {
			if !yield(other, node) {
				return
			}
		}
	}
}
