//go:build api

package inspect_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// deployment has one replica on node, which mounts the claim files.
func (s scene) deployment(name, node string) *appsv1.Deployment {
	model := s.Set(name, 1)
	model.Spec.Template.Spec.NodeSelector[corev1.LabelTopologyZone] = node
	mountByName(&model.Spec.Template.Spec, "files")
	return &appsv1.Deployment{ObjectMeta: model.ObjectMeta, Spec: appsv1.DeploymentSpec{Selector: model.Spec.Selector, Template: model.Spec.Template}}
}

func mountByName(spec *corev1.PodSpec, claim string) {
	source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}
	spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}}}
	spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
}

func (s scene) claim(name string) *corev1.PersistentVolumeClaim {
	claim := rig.Claim(s.Namespace, name)
	claim.Spec.StorageClassName = &s.Namespace
	return claim
}

// servedFromA runs the Deployment web in zone a, whose node holds the claim files. From then on no pod starts until start is called.
func (s scene) servedFromA() (web *appsv1.Deployment, start func()) {
	s.t.Helper()
	pv := s.unzoned("files", s.Driver)
	web = s.deployment("web", "a")
	s.Create(s.claim("files"), web)
	s.await("explain deploy/web", ": Healthy")
	rig.OK(s.t, s.take(pv, s.Node("a")))
	return web, s.Hold(fakenode.Starting)
}

func TestExplainEndsARollingUpdateThatWaitsForItsOldPod(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	web, start := s.servedFromA()
	s.Change(web, func() { web.Spec.Template.Spec.NodeSelector[corev1.LabelTopologyZone] = "b" })
	s.follow(s.await("explain pvc/files", ": Held", "Deployment web is in a rolling update", "strategy Recreate", "!delete pod"), mends)
	// No proxy runs here to end the hold of the pod that has gone.
	s.follow(s.await("explain deployment web", "ends by itself", "!Repair:"), "If it stays")
	start()
	s.await("explain deploy/web", ": Healthy", "runs on node "+s.Node("b"), "!Held")
	s.ordinal("explain", "deploy/wbe").fails(`Deployment "wbe" was not found in namespace`)
}

func TestExplainStopsPodsThroughTheirDeployment(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.servedFromA()
	s.borrower("backup", "files", s.Node("b"))
	s.follow(s.await("explain backup", "Stop the Deployment that is in the way", "!delete pod"), "Option")
	s.await("explain backup", "ends by itself", "!Stop the Deployment")
}

func TestExplainKeepsOneReplicaOfADeploymentOnOneClaim(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	pv, web := s.unzoned("files", s.Driver), s.deployment("web", "a")
	delete(web.Spec.Template.Spec.NodeSelector, corev1.LabelTopologyZone)
	s.Create(s.claim("files"), web)
	s.await("explain deploy/web", ": Healthy")
	node := s.kubectl("get", "pods", "-o", "jsonpath={.items[0].spec.nodeName}")
	rig.OK(t, s.take(pv, node))
	s.Cordon(node)
	s.Hold(fakenode.Starting)
	s.kubectl("scale", "deployment", "web", "--replicas=2")
	s.follow(s.await("explain deploy/web", "Keep one replica"), "Option")
	s.await("explain deploy/web", ": Healthy", "!Held")
}

// keptFromDeployment is the volume of a claim that was deleted together with its Deployment, under keep-for.
func (s scene) keptFromDeployment() *corev1.PersistentVolume {
	s.t.Helper()
	s.kubectl("annotate", "namespace", s.Namespace, v1alpha1.KeepForAnnotation+"=1d")
	s.Create(s.claim("files"), s.deployment("web", "a"))
	_, pv := s.Bound("files")
	s.await("list -o wide", "Protected", "24h")
	s.kubectl("delete", "deploy/web", "pvc/files")
	s.await("list --kept", "Kept")
	return pv
}

func TestKeptVolumeOfNoMemberHasAWayBackToAClaim(t *testing.T) {
	for name, giveBack := range map[string]func(scene, *corev1.PersistentVolume){
		"reserved for the chart's next claim": func(s scene, pv *corev1.PersistentVolume) {
			s.follow(s.ordinal("explain", "pv/"+pv.Name).says(": Unclaimed"), "Reserve it")
			s.Create(s.claim("files"), s.deployment("web", "a"))
		},
		"for a pod whose claim is missing": func(s scene, _ *corev1.PersistentVolume) {
			s.Create(s.deployment("web", "a"))
			s.follow(s.await("explain deploy/web", ": ClaimMissing", "names claim files, which does not exist"), "Create a claim")
		},
		"for a claim that names it": func(s scene, pv *corev1.PersistentVolume) {
			claim := s.claim("files")
			claim.Spec.VolumeName = pv.Name
			s.Create(claim, s.deployment("web", "a"))
			s.follow(s.await("explain pvc/files", ": ReleasedVolume"), mends)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, fakenode.Driver{})
			pv := s.keptFromDeployment()
			giveBack(s, pv)
			s.await("explain deploy/web", ": Healthy", pv.Spec.CSI.VolumeHandle)
			s.await("list pvc/files", "Protected", "!Kept")
		})
	}
}

func TestKeptVolumeGetsAnotherNameBesideAnEmptySuccessor(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	pv := s.keptFromDeployment()
	s.Create(s.claim("files"), s.deployment("web", "a"))
	s.Bound("files")
	s.follow(s.ordinal("explain", "pv/"+pv.Name).says("named files-kept", "!Reserve"), "Create a claim")
	rig.OK(t, rig.Is("the disk of the new claim", s.Volume("files-kept").ID, pv.Spec.CSI.VolumeHandle))
}
