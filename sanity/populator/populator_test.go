//go:build api

package populator

import (
	"errors"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

var (
	late      = fakenode.Driver{}
	immediate = fakenode.Driver{Immediate: true}
)

func TestPopulator(t *testing.T) {
	play(t, map[string]scenario{
		"a member comes back from its snapshot, late binding": {late, comesBackFromSnapshot},
		"a member comes back from its snapshot, at once":      {immediate, comesBackFromSnapshot},
		"a reinstalled set gets its own disk":                 {late, getsItsOwnDisk},
		"a claim of no set gets its own disk":                 {immediate, claimByNameGetsItsOwnDisk},
		"a swap and its undo work":                            {late, swapsAndUndoes},
		"a full zone sends the member elsewhere":              {fakenode.Driver{FullZone: "b"}, leavesFullZone},
		"a full zone that was asked for is waited for":        {fakenode.Driver{FullZone: "b", Immediate: true}, waitsForFullZone},
		"a class with a folder for each PV works":             {fakenode.Driver{Folder: "${pv.metadata.name}"}, startsEmpty},
		"an in-tree class makes an empty volume":              {fakenode.Driver{InTree: true}, startsEmpty},
		"a Secret is named by the claim's annotation":         {immediate, namesSecretByAnnotation},

		"the claim is deleted halfway":                    {fakenode.Driver{Immediate: true, Retain: true}, claimGoesHalfway},
		"the scratch claim is deleted halfway":            {fakenode.Driver{Immediate: true, Retain: true}, scratchGoesHalfway},
		"a snapshot is asked for halfway":                 {immediate, snapshotIsAskedHalfway},
		"the snapshot is replaced halfway":                {immediate, snapshotIsReplacedHalfway},
		"a PV is reserved halfway":                        {immediate, pvIsReservedHalfway},
		"an idle PV binds the claim, late binding":        {late, idlePVBindsClaim},
		"an idle PV binds the claim, at once":             {immediate, idlePVBindsClaim},
		"an idle PV binds the scratch claim":              {late, idlePVBindsScratch},
		"somebody else creates a larger scratch claim":    {immediate, scratchIsEnlarged},
		"a user's claim is named much like a scratch one": {immediate, usersClaimHasSimilarName},
		"the provisioner ignores the data source":         {fakenode.Driver{IgnoresPopulators: true}, provisionerComesFirst},
		"two volumes turn out to share their folder":      {fakenode.Driver{Immediate: true, Folder: "${pv.metadata.name}", NoMetadata: true}, sharesFolder},
		"bad input leaves a claim Pending, and says so":   {immediate, refusesBadInput},
	})
}

func TestClaimWaitsWhileTheControllerIsDown(t *testing.T) {
	s := newScene(t, immediate)
	s.Create(s.DB, s.Set("plain", 1, "data"))
	s.AwaitReady("plain-0") // Kubernetes and the provisioner have had their turn
	s.awaitEvent(claimName, "ExternalProvisioning", "")
	s.wantPending(claimName)
	s.wantOnly([]string{"data-plain-0"})

	t.Cleanup(rig.Must(cluster.StartController())(t))
	s.AwaitReady("db-0")
	s.wantOnly([]string{"data-plain-0", claimName})
}

func comesBackFromSnapshot(s *scene) {
	s.DB.Spec.VolumeClaimTemplates = fakenode.Populated(s.Set("db", 1, "data", "log")).Spec.VolumeClaimTemplates
	s.Run(s.DB)
	claims, zone := s.ClaimsOf(0), map[string]string{"a": "b", "b": "c", "c": "a"}[s.Volume(claimName).Zone]
	safe := s.Snapshot(0)
	s.Create(annotate(s.removeSet(), "initial-snapshot", "safe", "zones", zone))
	for _, name := range claims {
		s.WantContents(name, safe[name])
		claim, pv := s.Bound(name)
		record := &v1alpha1.VolumeRecord{}
		rig.OK(s.t, errors.Join(s.Get(pv.Name, record), rig.Is("the zone of "+name, s.Volume(name).Zone, zone)))
		rig.OK(s.t, rig.Is("its record",
			fmt.Sprint(*record.Spec.Claim, record.Spec.Member.Name, record.Status.Zone, record.Status.Source.Describe(), record.DecidedByProxy()),
			fmt.Sprint(v1alpha1.ClaimFor(claim), "db-0", zone, `from VolumeSnapshot "safe-`+name+`"`, false)))
		if node := claim.Annotations["volume.kubernetes.io/selected-node"]; node != "" {
			rig.OK(s.t, rig.Is("its selected node", node, s.Node(zone)))
		}
		rig.OK(s.t, rig.Is("its warnings that it was not populated", len(s.events(name, "NotPopulated")), 0))
	}
	s.wantOnly(claims)
	s.WantTidy()
}

func startsEmpty(s *scene) {
	s.Create(s.DB)
	s.WantContents(claimName, nil)
	s.wantOnly([]string{claimName})
}

func (s *scene) awaitProtected(name string) *corev1.PersistentVolume {
	s.t.Helper()
	claim, pv := s.Bound(name)
	fakenode.Eventually(s.t, func() error {
		rig.OK(s.t, s.Get(pv.Name, pv))
		note := rig.Must(retention.Read(pv))(s.t)
		return rig.Is("whether keep-for protects "+name, note.Reusable() && note.Claim == v1alpha1.ClaimFor(claim), true)
	})
	return pv
}

func getsItsOwnDisk(s *scene) {
	reusing := []string{"keep-for", "1h", "reuse", "true"}
	s.Run(annotate(s.DB, reusing...))
	s.awaitProtected(claimName)
	id := s.Volume(claimName).ID
	s.Create(annotate(s.removeSet(), reusing...))
	s.WantEveryWrite(claimName)
	s.wantOnly(nil, id)
	rig.OK(s.t, rig.Is("its warnings that it was not populated", len(s.events(claimName, "NotPopulated")), 0))
}

func claimByNameGetsItsOwnDisk(s *scene) {
	create := func() {
		claim := s.claim("files")
		claim.Annotations = map[string]string{
			v1alpha1.ClaimKeepForAnnotation: "1h", v1alpha1.ClaimReuseAnnotation: "true", v1alpha1.TargetZoneAnnotation: "c",
		}
		s.Create(claim)
	}
	create()
	s.awaitProtected("files")
	first := s.Volume("files")
	s.deleteClaim("files")
	create()
	rig.OK(s.t, errors.Join(rig.Is("its zone", first.Zone, "c"), rig.Is("its volume", s.Volume("files").ID, first.ID)))
	s.wantOnly(nil, first.ID)
}

func swapsAndUndoes(s *scene) {
	s.Run(s.DB)
	s.wantOnly([]string{claimName})
	before := s.State()
	move, zone := s.NewMove(0)
	s.Succeeds(move)
	s.WantEveryWrite(claimName)
	s.WantSwapped(before, 0)
	moved := s.Volume(claimName)
	rig.OK(s.t, rig.Is("the zone", moved.Zone, zone))

	s.Succeeds(s.NewSwap(v1alpha1.SwapSource{Volumes: map[string]string{claimName: before.PVs[claimName].Name}}, 0))
	rig.OK(s.t, rig.Is("the volume", s.Volume(claimName).ID, before.Volumes[0]))
	s.wantOnly([]string{claimName}, moved.ID)
}

func leavesFullZone(s *scene) {
	claim := s.claim(claimName)
	claim.Annotations = map[string]string{"volume.kubernetes.io/selected-node": s.Node("b")}
	s.Cordon(s.Node("b")) // the scheduler keeps no record of a full node
	s.Create(claim)
	s.awaitEvent(claimName, "ScratchFailed", "has no room")
	s.Run(s.DB)
	s.wantOnly([]string{claimName})
}

func waitsForFullZone(s *scene) {
	s.Create(annotate(s.DB, "zones", "b"))
	s.awaitEvent(claimName, "ScratchFailed", "has no room")
	s.wantPending(claimName)
	s.Change(s.DB, func() { annotate(s.DB, "zones", "c") })
	rig.OK(s.t, rig.Is("the zone", s.Volume(claimName).Zone, "c"))
	s.wantOnly([]string{claimName})
}

func namesSecretByAnnotation(s *scene) {
	s.useClass(func(class *storagev1.StorageClass) {
		class.Parameters = map[string]string{
			"csi.storage.k8s.io/node-publish-secret-name":      "${pvc.annotations['example.com/key']}",
			"csi.storage.k8s.io/node-publish-secret-namespace": "${pvc.namespace}",
		}
	})
	claim := s.claim("files")
	claim.Annotations = map[string]string{"example.com/key": "own-key"}
	s.Create(claim)
	_, pv := s.Bound("files")
	rig.OK(s.t, rig.Is("the Secret", pv.Spec.CSI.NodePublishSecretRef.Name, "own-key"))
}

func refusesBadInput(s *scene) {
	class := func(name string, edit func(*storagev1.StorageClass)) func(*corev1.PersistentVolumeClaim) {
		made := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace + "-" + name}, Provisioner: s.Driver}
		edit(made)
		s.Create(made)
		return func(claim *corev1.PersistentVolumeClaim) { claim.Spec.StorageClassName = &made.Name }
	}
	parameter := func(key, value string) func(*storagev1.StorageClass) {
		return func(class *storagev1.StorageClass) { class.Parameters = map[string]string{key: value} }
	}
	set := func(name string, annotations ...string) func(*corev1.PersistentVolumeClaim) {
		s.Create(annotate(s.Set(name, 0, "data"), annotations...))
		return func(claim *corev1.PersistentVolumeClaim) { claim.Name = "data-" + name + "-0" }
	}
	says := map[string]string{}
	for want, spoil := range map[string]func(*corev1.PersistentVolumeClaim){
		"will not start empty":      set("restored", "initial-snapshot", "missing"),
		"choose from a, b, c":       set("zoned", "zones", "d"),
		`the only one is "default"`: func(claim *corev1.PersistentVolumeClaim) { claim.Spec.DataSourceRef.Name = "nightly" },
		"it has a selector": func(claim *corev1.PersistentVolumeClaim) {
			claim.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"disk": "mine"}}
		},
		`"nosuch" does not exist`:        func(claim *corev1.PersistentVolumeClaim) { claim.Spec.StorageClassName = new("nosuch") },
		"it has no StorageClass":         func(claim *corev1.PersistentVolumeClaim) { claim.Spec.StorageClassName = new("") },
		"which is no CSI driver":         class("path", func(c *storagev1.StorageClass) { c.Provisioner = "example.com/local-path" }),
		"names a Secret after the claim": class("secret", parameter("csi.storage.k8s.io/node-stage-secret-name", "${pvc.name}")),
		"names a folder after the claim": class("named", parameter("subDir", "${pvc.metadata.name}")),
		"every claim the same folder":    class("fixed", parameter("subDir", "all")),
	} {
		claim := s.claim(fmt.Sprint("bad", len(says)))
		spoil(claim)
		s.Create(claim)
		says[claim.Name] = want
	}
	for name, want := range says {
		s.awaitEvent(name, "CreateRefused", want)
		s.wantPending(name)
	}
	rig.OK(s.t, errors.Join(rig.Is("the scratch claims", len(s.scratches()), 0), rig.Is("the backend's volumes", len(s.Volumes()), 0)))

	// The same claim goes on once its cause is mended.
	zoned := &appsv1.StatefulSet{ObjectMeta: s.Meta("zoned")}
	s.Change(zoned, func() { annotate(zoned, "zones", "c") })
	rig.OK(s.t, rig.Is("the zone", s.Volume("data-zoned-0").Zone, "c"))
}
