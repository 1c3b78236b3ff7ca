//go:build api

package api

import (
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

// TestProxyAndPopulatorDecideAlike runs each of [rewriteCases] twice. The test is the provisioner and Kubernetes' binder.
func TestProxyAndPopulatorDecideAlike(t *testing.T) {
	cluster := ownCluster(t, testcluster.Options{})
	rig.OK(t, errors.Join(install(cluster), cluster.InstallSnapshotCRDs()))
	common := newScene(t, cluster)
	for _, zone := range []string{"a", "b", "c"} {
		node, registered := rig.NodeIn("node-"+zone, zone, common.driver)
		node.Labels["pool"] = map[string]string{"a": "web", "b": "db", "c": "db"}[zone]
		common.create(node, registered)
		common.change(node, func() {
			node.Spec.Taints = map[string][]corev1.Taint{"c": {{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}}[zone]
		})
	}
	common.controller()
	proxy := common.provisioner()

	for name, steps := range rewriteCases {
		for side, through := range map[string]*rig.Proxy{"proxy": proxy, "populator": nil} {
			t.Run(name+"/"+side, func(t *testing.T) {
				s := &rewriteScene{scene: newScene(t, cluster), proxy: through}
				s.driver, s.set = common.driver, rig.Set(s.namespace, "db", map[string]string{}, "data")
				s.set.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists}}
				s.class = &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}, Provisioner: s.driver}
				steps(s)
			})
		}
	}
}

// rewriteScene has the set db and its class. A case may change both until it makes its first claim.
type rewriteScene struct {
	*scene
	set   *appsv1.StatefulSet
	class *storagev1.StorageClass
	// proxy is nil where the claims ask for the populator.
	proxy *rig.Proxy
}

// annotate takes one of our annotations without its prefix. An empty value removes it.
func (s *rewriteScene) annotate(key, value string) *rewriteScene {
	edit := func() {
		delete(s.set.Annotations, v1alpha1.Group+"/"+key)
		if value != "" {
			metav1.SetMetaDataAnnotation(&s.set.ObjectMeta, v1alpha1.Group+"/"+key, value)
		}
	}
	if s.set.ResourceVersion == "" {
		edit()
	} else {
		s.change(s.set, edit)
	}
	return s
}

func (s *rewriteScene) addTemplate(name, class string) {
	template := rig.Set("", "", nil, name).Spec.VolumeClaimTemplates[0]
	template.Spec.StorageClassName = &class
	s.set.Spec.VolumeClaimTemplates = append(s.set.Spec.VolumeClaimTemplates, template)
}

type snapshotEdit = func(*snapshotv1.VolumeSnapshot, *snapshotv1.VolumeSnapshotContent)

// part is one member's part of a named snapshot that was taken in this year.
func (s *rewriteScene) part(name, template string, ordinal, year int, edits ...snapshotEdit) {
	s.t.Helper()
	snapshot, content := rig.Snapshot(s.driver, name, s.set, template, ordinal, time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC))
	for _, edit := range edits {
		edit(snapshot, content)
	}
	ready, handle := snapshot.Status, content.Status
	s.create(snapshot)
	content.Spec.VolumeSnapshotRef.UID = snapshot.UID
	s.create(content)
	s.changeStatus(content, func() { content.Status = handle })
	s.changeStatus(snapshot, func() { snapshot.Status = ready })
}

type claimEdit = func(*corev1.PersistentVolumeClaim)

// claim creates a claim as the set would.
func (s *rewriteScene) claim(template string, ordinal int, edits ...claimEdit) *corev1.PersistentVolumeClaim {
	s.t.Helper()
	if s.class.ResourceVersion == "" {
		s.create(s.class)
	}
	if s.set.ResourceVersion == "" {
		s.create(s.set)
	}
	claim := rig.ClaimOf(s.set, template, ordinal)
	claim.UID, claim.Spec.StorageClassName = "", &s.class.Name
	if s.proxy == nil {
		claim.Spec.DataSourceRef = v1alpha1.MemberVolumeRef()
	}
	for _, edit := range edits {
		edit(claim)
	}
	rig.OK(s.t, s.api.Create(s.t.Context(), claim, client.FieldOwner("kube-controller-manager")))
	return claim
}

// offered is the provisioner's order of the zones for a claim.
func (s *rewriteScene) offered(claim *corev1.PersistentVolumeClaim) []string {
	zones := []string{"a", "b", "c"}
	if len(s.class.AllowedTopologies) > 0 {
		zones = s.class.AllowedTopologies[0].MatchLabelExpressions[0].Values
	}
	first := slices.Index(zones, strings.TrimPrefix(claim.Annotations[volume.AnnSelectedNode], "node-"))
	if first < 0 {
		words, hash := strings.Split(claim.Name, "-"), fnv.New32()
		rig.Must(hash.Write([]byte(words[len(words)-2])))(s.t)
		first = (int(hash.Sum32()) + rig.Must(strconv.Atoi(words[len(words)-1]))(s.t)) % len(zones)
	}
	return slices.Concat(zones[first:], zones[:first])
}

// attempt is what one try at a claim's volume asks of the driver.
type attempt struct {
	refusal, snapshot, zone string
	// asking is the claim for which the provisioner makes the volume.
	asking *corev1.PersistentVolumeClaim
}

func (a attempt) String() string {
	if a.refusal != "" {
		return "refused: " + a.refusal
	}
	return strings.TrimSpace(a.snapshot + " in " + a.zone)
}

func (s *rewriteScene) throughProxy(claim *corev1.PersistentVolumeClaim, answer error) attempt {
	s.t.Helper()
	s.proxy.Driver.On("CreateVolume", nil)
	if answer != nil {
		s.proxy.Driver.Fail("CreateVolume", answer)
	}
	request := rig.Request(claim, s.offered(claim)...)
	if claim.Spec.VolumeMode != nil && *claim.Spec.VolumeMode == corev1.PersistentVolumeBlock {
		request.VolumeCapabilities[0] = rig.Capability(1, true)
	}
	err := s.proxy.Create(request)
	if status.Code(err) == codes.FailedPrecondition {
		return attempt{refusal: status.Convert(err).Message()}
	}
	rig.OK(s.t, rig.Is("the code", status.Code(err), status.Code(answer)))
	sent := s.proxy.Driver.LastCreate()
	return attempt{
		snapshot: strings.TrimPrefix(sent.GetVolumeContentSource().GetSnapshot().GetSnapshotId(), "handle-"),
		zone:     sent.GetAccessibilityRequirements().GetPreferred()[0].GetSegments()[rig.ZoneKey], asking: claim,
	}
}

func (s *rewriteScene) scratchOf(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	var found corev1.PersistentVolumeClaimList
	rig.OK(s.t, s.api.List(s.t.Context(), &found, client.MatchingLabels{v1alpha1.PopulatesLabel: string(claim.UID)}))
	if len(found.Items) == 0 {
		return nil
	}
	return &found.Items[0]
}

func (s *rewriteScene) throughPopulator(claim *corev1.PersistentVolumeClaim) (got attempt) {
	s.t.Helper()
	rig.Eventually(s.t, func() error {
		var refusals corev1.EventList
		rig.OK(s.t, s.api.List(s.t.Context(), &refusals, client.MatchingFields{"involvedObject.uid": string(claim.UID), "reason": "CreateRefused"}))
		if got.asking = s.scratchOf(claim); got.asking != nil {
			got.zone = s.offered(got.asking)[0]
			if source := got.asking.Spec.DataSource; source != nil {
				got.snapshot = source.Name
			}
		} else if len(refusals.Items) > 0 {
			got.refusal = refusals.Items[0].Message
		} else {
			return fmt.Errorf("%s has neither a scratch claim nor a refusal", claim.Name)
		}
		return nil
	})
	return got
}

// try wants "SNAPSHOT in ZONE", "in ZONE", or a part of a refusal. answer is the driver's.
func (s *rewriteScene) try(claim *corev1.PersistentVolumeClaim, answer error, want string) (got attempt) {
	s.t.Helper()
	if s.proxy != nil {
		got = s.throughProxy(claim, answer)
	} else {
		got = s.throughPopulator(claim)
	}
	text, refused := strings.CutPrefix(want, "refused: ")
	if got.String() != want && (!refused || !strings.Contains(got.refusal, text)) {
		s.t.Fatalf("%s got %q, want %q", claim.Name, got, want)
	}
	return got
}

// begins leaves the claim without its volume, as a driver that is slow does.
func (s *rewriteScene) begins(claim *corev1.PersistentVolumeClaim, want string) {
	s.t.Helper()
	s.try(claim, status.Error(codes.DeadlineExceeded, "slow"), want)
}

// again is a new try for a claim that has begun. The populator makes one when its scratch claim has gone.
func (s *rewriteScene) again(claim *corev1.PersistentVolumeClaim, want string) {
	s.t.Helper()
	if s.proxy == nil {
		s.remove(s.scratchOf(claim))
	}
	s.gets(claim, want)
}

// gets binds the claim to its new volume, unless the claim is refused.
func (s *rewriteScene) gets(claim *corev1.PersistentVolumeClaim, want string) {
	s.t.Helper()
	got := s.try(claim, nil, want)
	if got.refusal != "" {
		return
	}
	pv := rig.PV("pvc-"+string(got.asking.UID), s.driver, "id-pvc-"+string(got.asking.UID), got.asking, corev1.ReadWriteOnce)
	pv.Annotations, pv.Spec.NodeAffinity = map[string]string{volume.AnnDynamicallyProvisioned: s.driver}, rig.Affinity(got.zone)
	pv.Spec.VolumeMode = claim.Spec.VolumeMode
	s.create(pv)
	s.change(got.asking, func() { got.asking.Spec.VolumeName = pv.Name })
	rig.Eventually(s.t, func() error {
		return errors.Join(s.api.Get(s.t.Context(), client.ObjectKeyFromObject(pv), pv), rig.Is("the PV's claim", pv.Spec.ClaimRef.UID, claim.UID))
	})
	s.change(claim, func() { claim.Spec.VolumeName = pv.Name })
}
