//go:build api && full

package swap

import (
	"errors"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// spreadScene runs a member in each of the first zones, which is all that its spread constraint allows.
func spreadScene(t *testing.T, replicas int32) *scene {
	t.Helper()
	s := newScene(t, fakenode.Driver{Immediate: true}, replicas)
	s.DB.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: s.DB.Spec.Selector,
	}}
	return s.run()
}

func (s *scene) moveTo(zone string, ordinals ...int32) *v1alpha1.VolumeSwap {
	move := s.NewSwap(fromCurrent, ordinals...)
	move.Spec.To = &v1alpha1.Destination{Zone: zone}
	return move
}

// refusesInCheck asks as the plugin does, so a swap that is wrongly let through fails the test at once.
func (s *scene) refusesInCheck(sw *v1alpha1.VolumeSwap, texts ...string) {
	s.t.Helper()
	if plan, err := plan.Check(s.t.Context(), s.API, sw.DeepCopy()); err == nil {
		s.t.Fatalf("the swap would go ahead, for %+v", plan.Members)
	}
	before := s.State()
	s.Fails(sw, texts...)
	s.WantUntouched(before)
}

func (s *scene) wantWarning(sw *v1alpha1.VolumeSwap, text string) {
	s.t.Helper()
	plan := rig.Must(plan.Check(s.t.Context(), s.API, sw.DeepCopy()))(s.t)
	if !strings.Contains(strings.Join(plan.Warnings, " "), text) {
		s.t.Fatalf("the plan for %+v warns of %q, want %q", plan.Members, plan.Warnings, text)
	}
}

func cpus(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

// occupy takes three of a node's four CPUs, from another namespace.
func (s *scene) occupy(node string) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: s.Node(node)}}
	pod.Spec = rig.Set("", "", nil).Spec.Template.Spec
	pod.Spec.NodeName, pod.Spec.Containers[0].Resources.Requests = s.Node(node), cpus("3")
	s.Create(pod)
}

func TestMoveKeepsToTopologySpread(t *testing.T) {
	s := spreadScene(t, 2)
	s.refusesInCheck(s.moveTo("b", 0), "NoNode", "topology spread constraint", "the zones that have one are: a, c")
	s.Succeeds(s.NewSwap(fromCurrent, 0))
	rig.OK(t, rig.Is("zone", s.Volume("data-db-0").Zone, "c"))

	s.Cordon(s.Node("a"))
	s.wantWarning(s.NewSwap(fromCurrent, 0), "db-0 stays where it is, because its pod cannot run")
}

func TestSpreadMembersAreRestoredTogetherInPlace(t *testing.T) {
	s := spreadScene(t, 3)
	s.Snapshot(0, 1, 2)
	s.refusesInCheck(s.moveTo("c", 0, 1, 2), "has no node that can take db-1", "topology spread constraint")
	s.Succeeds(s.NewSwap(fromSafe, 0, 1, 2))
	rig.OK(t, rig.Is("zones", s.Volume("data-db-0").Zone+s.Volume("data-db-1").Zone+s.Volume("data-db-2").Zone, "abc"))
}

func TestDisplacedMemberDoesNotTakeTheNodeOfOneThatStays(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true}, 2)
	s.DB.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: s.DB.Spec.Selector}},
	}}
	s.run().Snapshot(0, 1)
	s.Cordon(s.Node("a"))
	s.Succeeds(s.NewSwap(fromSafe, 0, 1))
	rig.OK(t, rig.Is("zones", s.Volume("data-db-0").Zone+s.Volume("data-db-1").Zone, "cb"))
}

func TestMoveCountsRequestsThatTheTemplateDoesNotShow(t *testing.T) {
	for name, arrange := range map[string]func(*scene){
		"from a limit": func(s *scene) { s.DB.Spec.Template.Spec.Containers[0].Resources.Limits = cpus("2") },
		"from admission": func(s *scene) {
			s.Create(&corev1.LimitRange{ObjectMeta: s.Meta("defaults"), Spec: corev1.LimitRangeSpec{
				Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, DefaultRequest: cpus("2")}},
			}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, fakenode.Driver{Immediate: true}, 1)
			arrange(s)
			s.run().occupy("b")
			s.refusesInCheck(s.moveTo("b", 0), "too little free cpu", "the zones that have one are: a, c")
		})
	}
}

func TestMoveKeepsThePodWithWhatItNeeds(t *testing.T) {
	t.Run("another member", func(t *testing.T) {
		s := newScene(t, fakenode.Driver{}, 2)
		s.DB.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelTopologyZone, LabelSelector: s.DB.Spec.Selector}},
		}}
		alone, zone := s.run().NewMove(0)
		s.refusesInCheck(alone, "the pod's affinity")
		s.Succeeds(s.moveTo(zone, 0, 1))
	})
	t.Run("a claim that it mounts by name", func(t *testing.T) {
		s := newScene(t, fakenode.Driver{}, 1)
		claim := rig.Claim(s.Namespace, "shared")
		claim.Spec.StorageClassName = &s.Namespace
		s.Create(claim)
		s.DB.Spec.Template.Spec.Volumes = []corev1.Volume{{
			Name: "shared", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}},
		}}
		move, _ := s.run().NewMove(0)
		_, err := plan.Check(t.Context(), s.API, move)
		if err == nil || !strings.Contains(err.Error(), "the pod also mounts PV") {
			t.Errorf("Check = %v, want a refusal that names the other PV", err)
		}
	})
}

// changeTemplate leaves the running pods as they are.
func (s *scene) changeTemplate(edit func(*corev1.PodSpec)) {
	s.Change(s.DB, func() {
		s.DB.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
		edit(&s.DB.Spec.Template.Spec)
	})
	eventually(s.t, func() error {
		return errors.Join(s.Get("db", s.DB), rig.Is("generation", s.DB.Status.ObservedGeneration, s.DB.Generation))
	})
}

func TestMoveFollowsATemplateThatIsNewerThanThePod(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1)
	s.DB.Spec.Template.Spec.NodeSelector[corev1.LabelTopologyZone] = "a"
	s.run().changeTemplate(func(pod *corev1.PodSpec) { pod.NodeSelector[corev1.LabelTopologyZone] = "c" })
	s.Succeeds(s.NewSwap(fromCurrent, 0))
	rig.OK(t, rig.Is("zone", s.Volume("data-db-0").Zone, "c"))
}

func TestSwapThatCannotBeJudgedNeedsForce(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true}, 1).run()
	s.Snapshot(0)
	s.changeTemplate(func(pod *corev1.PodSpec) { pod.SchedulerName = "mine" })
	s.refusesInCheck(s.moveTo("b", 0), "Unsure", `the scheduler "mine"`, "--force")

	restore := rig.Must(plan.Check(t.Context(), s.API, s.NewSwap(fromSafe, 0)))(t)
	rig.OK(t, rig.Is("the node of a restore, which needs no force", restore.Members[0].Node, s.Node("a")))

	forced := s.moveTo("b", 0)
	forced.Spec.Force = true
	s.wantWarning(forced, "cannot tell whether db-0 can run")
	s.Create(forced)
	s.AwaitStep(forced, v1alpha1.StepStart)
	eventually(t, func() error { // the test is the scheduler
		pod := &corev1.Pod{}
		if err := s.Get("db-0", pod); err != nil {
			return err
		}
		binding := &corev1.Binding{ObjectMeta: s.Meta("db-0"), Target: corev1.ObjectReference{Kind: "Node", Name: s.Node("b")}}
		return s.API.SubResource("binding").Create(t.Context(), pod, binding)
	})
	s.AwaitSuccess(forced)
	s.WantEveryWrite("data-db-0")
}
