package recorder_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func read(t *testing.T, files *rig.Files, request string) *v1alpha1.VolumeRecord {
	t.Helper()
	return rig.Must(files.Ledger.Record(t.Context(), ledger.RecordName(request)))(t)
}

func reasons(record *v1alpha1.VolumeRecord) string {
	var words []string
	for _, entry := range record.Status.Timeline {
		words = append(words, entry.Reason)
	}
	return strings.Join(words, " ")
}

func memberOf(record *v1alpha1.VolumeRecord) string {
	if m := record.Spec.Member; m != nil {
		return fmt.Sprintf("%s of %s, ordinal %d", m.Template, m.Set, m.Ordinal)
	}
	return "none"
}

func TestRecordFollowsVolumeFromRequestToDeletion(t *testing.T) {
	t.Parallel()
	set := rig.Set("ns", "db", nil, "data")
	claim := rig.ClaimOf(set, "data", 1)
	files := rig.NewFiles(t, set, claim)
	proxy, request := files.Proxy(""), rig.Request(claim, "b", "a")

	entered, finish := proxy.Driver.Stall("CreateVolume")
	done := make(chan error)
	go func() { done <- proxy.Create(request) }()
	<-entered
	rig.OK(t, rig.Is("state while the driver works", read(t, files, request.GetName()).Status.State, v1alpha1.Creating))
	finish()
	rig.OK(t, <-done)
	rig.OK(t, proxy.Create(request))

	id := "id-" + request.GetName()
	records := rig.Must(files.Ledger.RecordsOfVolume(t.Context(), volumes.Volume{Driver: rig.DriverName, ID: id}))(t)
	rig.OK(t, rig.Is("records", len(records), 1))
	spec, s := records[0].Spec, records[0].Status
	rig.OK(t, errors.Join(
		rig.Is("name", records[0].Name, request.GetName()),
		rig.Is("claim", *spec.Claim, v1alpha1.Claim{Namespace: "ns", Name: "data-db-1", UID: claim.UID}),
		rig.Is("member", *spec.Member, v1alpha1.Member{Name: "db-1", Set: "db", SetUID: set.UID, Template: "data", Ordinal: 1}),
		rig.Is("status", fmt.Sprintln(s.State, s.CapacityBytes, s.Zone, s.Topology, s.Source.Describe()), "Created 1073741824 b [map["+rig.ZoneKey+":b]] empty\n"),
	))

	proxy.Driver.Fail("DeleteVolume", status.Error(codes.Internal, "later"))
	rig.Fails(t, proxy.Delete(id), codes.Internal, "later")
	rig.OK(t, rig.Is("state after a failed deletion", read(t, files, request.GetName()).Status.State, v1alpha1.Created))
	proxy.Driver.On("DeleteVolume", nil)
	rig.OK(t, proxy.Delete(id))
	rig.OK(t, proxy.Delete(id))
	record := read(t, files, request.GetName())
	rig.OK(t, rig.Is("state and timeline", fmt.Sprint(record.Status.State, ": ", reasons(record)), "Deleted: Requested Created Deleted"))
}

func TestClaimIsFoundWithOrWithoutMetadata(t *testing.T) {
	t.Parallel()
	set := rig.Set("ns", "db", nil, "data")
	claim := rig.ClaimOf(set, "data", 2)
	files := rig.NewFiles(t, set, claim, rig.ClaimOf(set, "data", 0))
	proxy := files.Proxy("")
	dashless := strings.ReplaceAll(string(claim.UID), "-", "")
	for name, parameters := range map[string]map[string]string{
		"pvc-" + string(claim.UID):       nil,
		"my-prefix-" + string(claim.UID): nil,
		"pvc-" + dashless[:12]:           nil,
		"Any Name/" + dashless:           {"csi.storage.k8s.io/pvc/namespace": "ns", "csi.storage.k8s.io/pvc/name": "data-db-2"},
	} {
		request := rig.Request(claim)
		request.Name, request.Parameters = name, parameters
		rig.OK(t, proxy.Create(request))
		rig.OK(t, rig.Is("the member of "+name, memberOf(read(t, files, name)), "data of db, ordinal 2"))
	}

	earlier := rig.Request(rig.ClaimOf(set, "data", 2))
	earlier.Parameters = map[string]string{"csi.storage.k8s.io/pvc/namespace": "ns", "csi.storage.k8s.io/pvc/name": "data-db-2"}
	rig.Fails(t, proxy.Create(earlier), codes.FailedPrecondition, "no longer exists")
}

func TestClaimNamesAreMatchedAgainstLiveSets(t *testing.T) {
	t.Parallel()
	short, long, late := rig.Set("ns", "c", nil, "a-b"), rig.Set("ns", "b-c", nil, "a"), rig.Set("ns", "web-1", nil, "www")
	long.Spec.Replicas, late.Spec.Ordinals = new(int32(5)), &appsv1.StatefulSetOrdinals{Start: 10}
	owned := rig.Claim("ns", "a-b-c-2")
	owned.OwnerReferences = []metav1.OwnerReference{{Kind: "StatefulSet", Name: "c"}}
	files := rig.NewFiles(t, short, long, late)
	proxy := files.Proxy("")
	for claim, want := range map[*corev1.PersistentVolumeClaim]string{
		rig.ClaimOf(short, "a-b", 0):       "a-b of c, ordinal 0",
		rig.ClaimOf(long, "a", 1):          "a of b-c, ordinal 1",
		owned:                              "a-b of c, ordinal 2",
		rig.Claim("ns", "a-b-c-4"):         "a of b-c, ordinal 4", // only that set is so large
		rig.Claim("ns", "a-b-c-9"):         "none",                // either
		rig.ClaimOf(late, "www", 11):       "www of web-1, ordinal 11",
		rig.Claim("ns", "www-web-1-011"):   "none",
		rig.Claim("ns", "www-web-1"):       "none",
		rig.Claim("other", "www-web-1-10"): "none",
	} {
		files.Add(claim)
		request := rig.Request(claim)
		rig.OK(t, proxy.Create(request))
		if got := memberOf(read(t, files, request.GetName())); got != want {
			t.Errorf("the member of %s/%s = %s, want %s", claim.Namespace, claim.Name, got, want)
		}
	}
}

func TestNoSecretIsStored(t *testing.T) {
	t.Parallel()
	files := rig.NewFiles(t)
	proxy, request := files.Proxy(""), rig.Request(rig.Claim("ns", "any"))
	request.Secrets, request.Parameters = map[string]string{"key": "MARKER"}, map[string]string{"key": "MARKER"}
	request.GetVolumeCapabilities()[0].GetMount().MountFlags = []string{"password=MARKER"}
	proxy.Driver.Fail("CreateVolume", status.Error(codes.PermissionDenied, "bad key MARKER"))
	for range 3 {
		rig.Fails(t, proxy.Create(request), codes.PermissionDenied, "bad key MARKER")
	}
	rig.OK(t, rig.Is("timeline", reasons(read(t, files, request.GetName())), "Requested Failed"))
	rig.OK(t, rig.Is("the ledger has the marker", bytes.Contains(rig.Must(os.ReadFile(files.LedgerPath))(t), []byte("MARKER")), false))
}

func TestMembersRecordOutlivesItsVolume(t *testing.T) {
	t.Parallel()
	set := rig.Set("ns", "db", nil, "data")
	claim := rig.ClaimOf(set, "data", 0)
	files := rig.NewFiles(t, set, claim)
	proxy := files.Proxy("")
	for _, request := range []string{rig.Request(claim).GetName(), "alive", "plain"} {
		r := rig.Request(claim)
		r.Name = request
		rig.OK(t, proxy.Create(r))
	}
	for _, id := range []string{"id-" + rig.Request(claim).GetName(), "id-plain", "never-seen"} {
		rig.OK(t, proxy.Delete(id))
	}
	count := func() int { return len(rig.Must(files.Ledger.Records(t.Context()))(t)) }
	rig.OK(t, rig.Is("records", count(), 4))
	proxy.Restart() // a start prunes
	rig.Eventually(t, func() error { return rig.Is("records once the others have gone", count(), 2) })
	proxy.Restart("--record-retention=0")
	rig.Eventually(t, func() error { return rig.Is("records past the retention", count(), 1) })
	rig.OK(t, rig.Is("what is left", read(t, files, "alive").Status.State, v1alpha1.Created))
}
