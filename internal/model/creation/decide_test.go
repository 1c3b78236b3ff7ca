package creation_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/creation"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// cluster has every fact about the new claim data-db-1, whose member also has the claim wal-db-1.
// The member has the snapshots "old" and "new", and the zones a, b and c each have a node.
type cluster struct {
	creation.Facts
	set      *appsv1.StatefulSet
	contents map[string]*snapshotv1.VolumeSnapshotContent
}

func newCluster() *cluster {
	c := &cluster{set: rig.Set("ns", "db", policy.Annotations{}, "data", "wal"), contents: map[string]*snapshotv1.VolumeSnapshotContent{}}
	c.Claim = rig.ClaimOf(c.set, "data", 1)
	c.Claim.CreationTimestamp = metav1.NewTime(now)
	c.Slots = member.Match(c.Claim, []*appsv1.StatefulSet{c.set})
	c.Request = creation.Request{Name: "pvc-1", RequiredBytes: rig.Size, VolumeMode: corev1.PersistentVolumeFilesystem, Offered: zones("a", "b", "c")}
	c.Record = c.newRecord("pvc-1", nil)
	c.Driver, c.DefaultMode, c.WrappedSince = rig.DriverName, policy.Enforce, now.Add(-time.Hour)
	c.HasTopology, c.HasSnapshots = true, true
	for age, name := range []string{"new", "old"} {
		for _, template := range []string{"data", "wal"} {
			snapshot, content := rig.Snapshot(rig.DriverName, name, c.set, template, 1, now.AddDate(-age, 0, 0))
			c.Snapshots, c.contents[snapshot.Name] = append(c.Snapshots, snapshot), content
		}
	}
	for _, zone := range []string{"a", "b", "c"} {
		node, registered := rig.NodeIn("node-"+zone, zone, rig.DriverName)
		c.Nodes, c.CSINodes = append(c.Nodes, node), append(c.CSINodes, registered)
	}
	return c
}

func zones(names ...string) (entries []v1alpha1.Segments) {
	for _, name := range names {
		entries = append(entries, v1alpha1.Segments{rig.ZoneKey: name})
	}
	return entries
}

func (c *cluster) newRecord(name string, decision *v1alpha1.Decision) *v1alpha1.VolumeRecord {
	return &v1alpha1.VolumeRecord{
		ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(now)},
		Spec:       v1alpha1.RecordSpec{Driver: rig.DriverName, Claim: new(v1alpha1.ClaimFor(c.Claim)), Member: c.Slot().Stored(), Decision: decision},
		Status:     v1alpha1.RecordStatus{State: v1alpha1.Creating},
	}
}

// decide gives Decide each fact only once it asks, and returns those that it asked for.
func (c *cluster) decide() (creation.Outcome, []creation.Fact, error) {
	f := creation.Facts{
		Subject: c.Subject, Request: c.Request, Record: c.Record, Driver: c.Driver, DefaultMode: c.DefaultMode, WrappedSince: c.WrappedSince,
	}
	for {
		outcome, err := creation.Decide(f)
		missing, ok := errors.AsType[*creation.MissingError](err)
		if !ok {
			return outcome, f.Known, err
		}
		map[creation.Fact]func(){
			creation.Namespace:     func() { f.Namespace = c.Namespace },
			creation.CSIDriver:     func() { f.CSIDriver = c.CSIDriver },
			creation.Class:         func() { f.Class = c.Class },
			creation.Siblings:      func() { f.Siblings = c.Siblings },
			creation.ClaimRecords:  func() { f.ClaimRecords, f.ClaimPVs = c.ClaimRecords, c.ClaimPVs },
			creation.Events:        func() { f.Events = c.Events },
			creation.Snapshots:     func() { f.Snapshots, f.NoSnapshotCRDs = c.Snapshots, c.NoSnapshotCRDs },
			creation.SourceContent: func() { f.SourceContent, f.SourceClass = c.contents[missing.Source.Name], c.SourceClass },
			creation.SourceRecords: func() { f.SourceRecords = c.SourceRecords },
			creation.Nodes:         func() { f.Nodes, f.CSINodes = c.Nodes, c.CSINodes },
			creation.HasTopology:   func() { f.HasTopology = c.HasTopology },
			creation.HasSnapshots:  func() { f.HasSnapshots = c.HasSnapshots },
		}[missing.Fact]()
		f.Known = append(f.Known, missing.Fact)
	}
}

// summary is the outcome's source, zones, attempts, overtaken siblings and Event reasons.
func summary(outcome creation.Outcome) string {
	decision, words := outcome.Record.Spec.Decision, []string{"empty"}
	if decision.Source != nil {
		words[0] = decision.Source.SnapshotID
	}
	for _, entry := range decision.Placement.Topology {
		words = append(words, "in:"+entry[rig.ZoneKey])
	}
	if outcome.Counted {
		words = append(words, fmt.Sprint("attempt:", decision.Attempts))
	}
	for _, name := range outcome.Overtakes {
		words = append(words, "overtakes:"+name)
	}
	for _, notice := range outcome.Notices {
		words = append(words, string(notice.Reason))
	}
	return strings.Join(words, " ")
}

type change = func(*cluster)

func annotate(key, value string) change {
	return func(c *cluster) { c.set.Annotations[v1alpha1.Group+"/"+key] = value }
}

func initial(snapshot string) change { return annotate("initial-snapshot", snapshot) }

// decided is a decision under this initial-snapshot. An empty volumeSnapshot is an empty start.
func decided(asked, volumeSnapshot string, in ...string) *v1alpha1.Decision {
	decision := &v1alpha1.Decision{InitialSnapshot: asked, Placement: &v1alpha1.Placement{Topology: zones(in...)}}
	if volumeSnapshot != "" {
		decision.Source, decision.Attempts = &v1alpha1.Source{VolumeSnapshot: volumeSnapshot, SnapshotID: "handle-" + volumeSnapshot}, 1
	}
	return decision
}

func stored(decision *v1alpha1.Decision) change {
	return func(c *cluster) { c.Record.Spec.Decision = decision }
}

// sibling makes wal-db-1, which is older than data-db-1 by age.
func sibling(age time.Duration, decision *v1alpha1.Decision) change {
	return func(c *cluster) {
		claim := rig.ClaimOf(c.set, "wal", 1)
		claim.CreationTimestamp = metav1.NewTime(now.Add(-age))
		c.Siblings = []creation.Sibling{{Claim: claim, Record: c.newRecord("pvc-wal", decision)}}
	}
}

func created(c *cluster)         { c.Record.Status.State = v1alpha1.Created }
func forgetPlacement(c *cluster) { c.Record.Spec.Decision.Placement = nil }
func noSnapshots(c *cluster)     { c.Snapshots = nil }
func observe(c *cluster)         { c.Namespace = policy.Annotations{v1alpha1.ModeAnnotation: "observe"} }

func zonalSnapshots(c *cluster) {
	c.SourceClass = &snapshotv1.VolumeSnapshotClass{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.SnapshotReachAnnotation: "zone"}}}
}

func keptVolume(c *cluster) {
	pv := rig.PV("pvc-kept", rig.DriverName, "kept", nil)
	(&retention.Note{Policy: corev1.PersistentVolumeReclaimDelete, For: "1h", Claim: v1alpha1.Claim{Namespace: "ns", Name: c.Claim.Name}}).Write(pv)
	c.ClaimPVs = append(c.ClaimPVs, pv)
}

func TestDecision(t *testing.T) {
	for _, row := range []struct {
		name, want string
		given      []change
	}{
		{"nothing is asked", "empty", nil},
		{"a named snapshot", "handle-old-data-db-1 attempt:1 Restoring", []change{initial("old")}},
		{"the latest snapshot", "handle-new-data-db-1 attempt:1 Restoring", []change{initial("latest")}},
		{"latest-or-empty with no snapshot", "empty StartingEmpty", []change{initial("latest-or-empty"), noSnapshots}},
		{"the request has a source", "empty", []change{initial("old"), func(c *cluster) { c.Request.HasSource = true }}},
		{"a kept volume of a claim that is mounted by name", "empty", []change{keptVolume, mountedByName(false, "")}},
		{"a claim that declines the reuse that was noted", "empty", []change{keptVolume, mountedByName(true, "false")}},
		{"a kept volume without reuse", "empty", []change{keptVolume}},

		{"the set's zones", "empty in:c Placed", []change{annotate("zones", "a,c")}},
		{"the set's zones in observe mode", "empty in:c Placed", []change{annotate("zones", "a,c"), observe}},
		{"a request with no topology", "empty in:c Placed", []change{annotate("zones", "c"), func(c *cluster) { c.Request.Offered = nil }}},
		{"the claim's target beats the set's zones", "empty in:b Placed", []change{annotate("zones", "c"), func(c *cluster) {
			c.Claim.Annotations = map[string]string{v1alpha1.TargetZoneAnnotation: "b"}
		}}},
		{"a zonal snapshot", "handle-old-data-db-1 in:b attempt:1 Restoring Placed", []change{initial("old"), zonalSnapshots, func(c *cluster) {
			c.SourceRecords = []*v1alpha1.VolumeRecord{{}, {Status: v1alpha1.RecordStatus{Topology: zones("b")}}}
		}}},

		{"a sibling's snapshot beats a newer one", "handle-old-data-db-1 attempt:1 Restoring",
			[]change{initial("latest"), sibling(time.Minute, decided("latest", "old-wal-db-1", "a", "b", "c"))}},
		{"a sibling from an earlier start", "handle-new-data-db-1 attempt:1 Restoring",
			[]change{initial("latest"), sibling(time.Minute+time.Second, decided("latest", "old-wal-db-1", "a", "b", "c"))}},
		{"a sibling's zone", "empty in:b Placed", []change{sibling(0, decided("", "", "b"))}},
		{"a sibling's zone in observe mode", "empty WouldPlace", []change{sibling(0, decided("", "", "b")), observe}},
		{"a sibling's zone and a clone", "empty", []change{sibling(0, decided("", "", "b")), func(c *cluster) {
			c.Request.HasSource, c.Request.Clone = true, true
		}}},
		{"a sibling outside the set's zone", "empty in:c Placed ClaimsApart", []change{annotate("zones", "c"), sibling(0, decided("", "", "b"))}},
		{"an undecided sibling", "empty in:a overtakes:pvc-wal", []change{sibling(0, nil)}},

		{"a retry after the annotations changed", "handle-old-data-db-1 in:b attempt:2",
			[]change{stored(decided("old", "old-data-db-1", "b")), initial("new"), annotate("zones", "c"), sibling(0, nil)}},
		{"a retry after the driver had no room", "handle-old-data-db-1 in:c attempt:2 Placed",
			[]change{stored(decided("old", "old-data-db-1")), forgetPlacement, initial("new"), annotate("zones", "c")}},
		{"a repeat for a volume that exists", "handle-old-data-db-1 in:b", []change{stored(decided("old", "old-data-db-1", "b")), created}},
		{"a volume that exists with no decision", "empty", []change{created, initial("old"), annotate("zones", "c")}},
		{"a volume that exists and lost its placement", "empty in:b", []change{stored(decided("", "")), forgetPlacement, created,
			annotate("zones", "c"), func(c *cluster) { c.Record.Status.Topology = zones("b") }}},
	} {
		t.Run(row.name, func(t *testing.T) {
			c := newCluster()
			for _, apply := range row.given {
				apply(c)
			}
			before := c.Record.DeepCopy()
			outcome, _, err := c.decide()
			rig.OK(t, err)
			rig.OK(t, rig.Is("the outcome", summary(outcome), row.want))
			rig.OK(t, rig.Is("the given record is unchanged", reflect.DeepEqual(before, c.Record), true))
		})
	}
}

func TestRefusal(t *testing.T) {
	setIsGone := func(c *cluster) { c.Slots = nil }
	for _, row := range []struct {
		name, want string
		given      []change
	}{
		{"a misspelt annotation", "is not known", []change{annotate("initial-snapshots", "old")}},
		{"an unreadable keep-for", `namespace "ns"`, []change{func(c *cluster) { c.Namespace = policy.Annotations{v1alpha1.KeepForAnnotation: "3 days"} }}},
		{"a claim that fits two sets", "fits both", []change{initial("old"), func(c *cluster) { c.Slots = slices.Repeat(c.Slots, 2) }}},
		{"the claim was replaced", "no longer exists", []change{func(c *cluster) { c.Claim.UID = "another" }}},
		{"the set is gone", "is gone; apply it again", []change{setIsGone}},
		{"a kept volume with reuse noted", "kept volume pvc-kept back", []change{keptVolume, mountedByName(true, "")}},
		{"a kept volume with reuse on the claim", "kept volume pvc-kept back", []change{keptVolume, mountedByName(false, "true")}},
		{"a kept volume with reuse", "kept volume pvc-kept back", []change{annotate("reuse", "true"), keptVolume}},

		{"latest with no snapshot", "will not start empty", []change{initial("latest"), noSnapshots}},
		{"no snapshot CRDs", "has no VolumeSnapshots", []change{initial("latest-or-empty"), func(c *cluster) { c.NoSnapshotCRDs = true }}},
		{"a snapshot that is too large", "raise the template's size", []change{initial("old"), func(c *cluster) { c.Request.RequiredBytes = 1 }}},
		{"a driver without snapshots", "cannot restore snapshots", []change{initial("old"), func(c *cluster) { c.HasSnapshots = false }}},
		{"a zonal snapshot of an unknown volume", "which has no record", []change{initial("old"), zonalSnapshots}},
		{"a second start from a named snapshot", "has already started", []change{initial("old"), func(c *cluster) {
			c.ClaimRecords = []*v1alpha1.VolumeRecord{c.newRecord("pvc-earlier", decided("old", "old-data-db-1"))}
			c.ClaimRecords[0].Status.VolumeID = "earlier"
		}}},
		{"the bare driver was asked", "may exist and be empty", []change{initial("old"), func(c *cluster) {
			c.WrappedSince, c.Events = now, []*corev1.Event{{FirstTimestamp: metav1.NewTime(now.Add(-time.Minute))}}
		}}},

		{"a sibling started under another annotation", "has changed since", []change{initial("new"), sibling(0, decided("old", "old-wal-db-1"))}},
		{"a sibling started empty", "a snapshot has appeared since", []change{initial("latest-or-empty"), sibling(0, decided("latest-or-empty", ""))}},
		{"a sibling's snapshot is gone", "rest of that snapshot is gone", []change{initial("latest"), sibling(0, decided("latest", "gone-wal-db-1"))}},

		{"a plain retry once a snapshot is asked for", "may exist and be empty", []change{stored(decided("", "")), initial("old")}},
		{"a retry once reuse is asked for", "kept volume", []change{stored(decided("", "")), annotate("reuse", "true"), keptVolume}},
		{"a refused retry whose set is gone", "is gone", []change{stored(decided("", "")), setIsGone, func(c *cluster) { c.Record.Status.State = v1alpha1.Refused }}},
		{"the driver ignored the source", "did not confirm", []change{stored(decided("old", "old-data-db-1")), func(c *cluster) {
			c.Record.Spec.Decision.SourceIgnored = true
		}}},
		{"the driver restored too small a volume", "expand it afterwards", []change{stored(decided("old", "old-data-db-1")), func(c *cluster) {
			c.Record.Spec.Decision.ShortBytes = 1
		}}},
	} {
		t.Run(row.name, func(t *testing.T) {
			c := newCluster()
			for _, apply := range row.given {
				apply(c)
			}
			if _, _, err := c.decide(); err == nil || !strings.Contains(err.Error(), row.want) {
				t.Errorf("got %v, want a refusal that says %q", err, row.want)
			}
		})
	}
}

func TestDecisionAsksOnlyForTheFactsThatItNeeds(t *testing.T) {
	for name, row := range map[string]struct {
		given change
		want  []creation.Fact
	}{
		"a plain retry":        {stored(decided("", "", "b")), nil},
		"a retry of a restore": {stored(decided("old", "old-data-db-1")), []creation.Fact{creation.HasSnapshots}},
		"a claim of no set":    {func(c *cluster) { c.Slots, c.Record.Spec.Member = nil, nil }, []creation.Fact{creation.Namespace, creation.Class, creation.ClaimRecords}},
	} {
		c := newCluster()
		row.given(c)
		if _, asked, err := c.decide(); err != nil || !slices.Equal(asked, row.want) {
			t.Errorf("%s asked for %q and ended with %v, want %q", name, asked, err, row.want)
		}
	}
}

// mountedByName follows keptVolume. noted is what the PV says of reuse, and own is the claim's annotation.
func mountedByName(noted bool, own string) change {
	return func(c *cluster) {
		c.Slots, c.Record.Spec.Member = nil, nil
		note, _ := retention.Read(c.ClaimPVs[0])
		note.Reuse = noted
		note.Write(c.ClaimPVs[0])
		if own != "" {
			c.Claim.Annotations = map[string]string{v1alpha1.ClaimReuseAnnotation: own}
		}
	}
}
