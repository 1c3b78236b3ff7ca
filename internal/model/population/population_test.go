package population_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/creation"
	"github.com/csi-ordinal/csi-ordinal/internal/model/population"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const (
	selected    = "volume.kubernetes.io/selected-node"
	picked      = "pv.kubernetes.io/bound-by-controller"
	provisioned = "pv.kubernetes.io/provisioned-by"
)

// storage has a node in each of the zones a and b, and a second one in b. Its class also lists the zone c.
func storage() population.Storage {
	s := population.Storage{Class: &storagev1.StorageClass{Provisioner: rig.DriverName, AllowedTopologies: []corev1.TopologySelectorTerm{{
		MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: rig.ZoneKey, Values: []string{"c", "b", "a"}}},
	}}}}
	for _, name := range []string{"b2", "b1", "a1"} {
		node, registered := rig.NodeIn(name, name[:1], rig.DriverName)
		s.Nodes, s.CSINodes = append(s.Nodes, node), append(s.CSINodes, registered)
	}
	return s
}

func TestNodeSteersTheScratchClaim(t *testing.T) {
	for _, row := range []struct {
		name, claim, selected, zones string
		skip                         int
		want                         string
	}{
		{name: "no placement", claim: "data-db-0"},
		{name: "no placement under late binding", claim: "data-db-0", selected: "b2", want: "b2"},
		{name: "a zone", claim: "data-db-0", zones: "b", want: "b1"},
		{name: "the scheduler's node in that zone", claim: "data-db-0", zones: "b", selected: "b2", want: "b2"},
		{name: "the scheduler's node in another zone", claim: "data-db-0", zones: "a", selected: "b2", want: "a1"},
		{name: "a first choice with no node", claim: "data-db-0", zones: "ca", want: "a1"},
		{name: "a first choice that was full", claim: "data-db-0", zones: "ab", skip: 1, want: "b1"},
		{name: "an empty zone that the provisioner prefers", claim: "data-db-1", zones: "c"},
		{name: "any other empty zone", claim: "data-db-0", zones: "c", want: "refused"},
	} {
		claim, where := rig.Claim("ns", row.claim), &v1alpha1.Placement{}
		claim.Annotations = map[string]string{selected: row.selected}
		for _, zone := range row.zones {
			where.Topology = append(where.Topology, v1alpha1.Segments{rig.ZoneKey: string(zone)})
		}
		got, err := storage().Node(creation.Subject{Claim: claim}, where, "", row.skip)
		if err != nil {
			got = "refused"
		}
		if got != row.want {
			t.Errorf("%s: got %q and %v, want %q", row.name, got, err, row.want)
		}
	}
}

func TestDriverMustRunAndRestore(t *testing.T) {
	waiting := storage()
	waiting.CSINodes, waiting.Declared = nil, true
	inTree := population.Storage{Class: &storagev1.StorageClass{Provisioner: "kubernetes.io/aws-ebs"}}
	for want, err := range map[string]error{
		"no node runs the CSI driver":          waiting.Check(rig.Claim("ns", "files")),
		"whose provisioner is ebs.csi.aws.com": inTree.CheckRestores(),
		"<nil>":                                storage().CheckRestores(),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBypassed(t *testing.T) {
	type (
		claim = *corev1.PersistentVolumeClaim
		pv    = *corev1.PersistentVolume
	)
	idle := func(_ claim, v pv) { v.Annotations[picked] = "yes" }
	for name, row := range map[string]struct {
		change func(claim, pv)
		want   string
	}{
		"populated, reused or swapped":  {func(claim, pv) {}, ""},
		"an idle PV":                    {idle, "idle PV"},
		"an idle PV that was accepted":  {func(c claim, v pv) { idle(c, v); c.Annotations[v1alpha1.AcceptVolumeAnnotation] = v.Name }, ""},
		"another PV was accepted":       {func(c claim, v pv) { idle(c, v); c.Annotations[v1alpha1.AcceptVolumeAnnotation] = "other" }, "idle PV"},
		"a PV that the claim named":     {func(c claim, v pv) { idle(c, v); delete(c.Annotations, picked) }, ""},
		"a claim with no data source":   {func(c claim, v pv) { idle(c, v); c.Spec.DataSourceRef = nil }, ""},
		"a PV with the claim's own UID": {func(c claim, v pv) { v.Name = "pvc-" + string(c.UID); c.Spec.VolumeName = v.Name }, "EMPTY"},
		"a new PV that is not CSI":      {func(_ claim, v pv) { v.Spec.CSI, v.CreationTimestamp = nil, metav1.NewTime(time.Now()) }, "EMPTY"},
	} {
		c := rig.Claim("ns", "data-db-0")
		v := rig.PV("pvc-of-scratch", rig.DriverName, "id", c)
		c.Spec.VolumeName, c.Spec.DataSourceRef = v.Name, v1alpha1.MemberVolumeRef()
		c.Annotations, v.Annotations = map[string]string{picked: "yes"}, map[string]string{provisioned: rig.DriverName}
		row.change(c, v)
		if got := population.Bypassed(c, v); (got == "") != (row.want == "") || !strings.Contains(got, row.want) {
			t.Errorf("%s: got %q, want %q", name, got, row.want)
		}
	}
}
