package selftest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
)

type results = map[check]result

func reportOf(given results) *report {
	errs := map[result]error{no: deny("no"), unknown: errors.New("unknown"), notTried: &skippedError{"not tried"}}
	r := &report{}
	for c, got := range given {
		r.add(c, answer{}, errs[got])
	}
	r.skip("not tried", allChecks...)
	return r
}

func TestOnlyWhatTheResultsShowIsAnnotated(t *testing.T) {
	for name, c := range map[string]struct {
		driver, present, reach string
		change                 func(*setting)
		results                results
		// want has each annotation's value, and whether it is in effect.
		want, note string
	}{
		"nothing tried": {},
		"nothing known": {results: results{separateCheck: unknown, outliveCheck: unknown, otherZoneCheck: unknown}},
		"all yes": {
			results: results{separateCheck: yes, outliveCheck: yes, otherZoneCheck: yes},
			want:    "snapshots-outlive-volume=true false; any true", note: "separate-volumes=true does not follow",
		},
		"no is the safe value": {results: results{separateCheck: no}, want: "separate-volumes=false true"},
		"other facts stay": {
			present: "max-snapshots=3\n snapshots-outlive-volume = true,", results: results{outliveCheck: no},
			want: "snapshots-outlive-volume=false,max-snapshots=3 false",
		},
		"built in already": {
			driver: "ebs.csi.aws.com", results: results{separateCheck: yes, outliveCheck: yes},
			want: "snapshots-outlive-volume=true true",
		},
		"built in, and wrong": {
			driver: "ebs.csi.aws.com", results: results{outliveCheck: no}, want: "snapshots-outlive-volume=false false",
		},
		"known to share": {
			driver: "nfs.csi.k8s.io", results: results{separateCheck: yes}, note: "separate-volumes=true does not follow",
		},
		"no built-in profile": {driver: "files.example", results: results{separateCheck: yes}, note: "share a folder"},
		"a built-in no": {
			driver: "driver.longhorn.io", results: results{outliveCheck: yes}, note: "built-in profile says no",
		},
		"two snapshot classes": {
			change: func(s *setting) { s.snapshotClasses = 2 }, results: results{outliveCheck: yes}, note: "only snap was tried",
		},
		"no CSIDriver": {
			change: func(s *setting) { s.driver = nil }, results: results{separateCheck: no}, note: "no CSIDriver object",
		},
		"unreadable": {
			present: "fast", results: results{separateCheck: no}, want: "separate-volumes=false false", note: "cannot be read",
		},
		"zonal":                 {results: results{otherZoneCheck: no}, want: "zone false"},
		"zonal, and says so":    {reach: "zone", results: results{otherZoneCheck: no}, want: "zone true"},
		"wrongly said be zonal": {reach: "zone", results: results{otherZoneCheck: yes}, want: "any false"},
	} {
		driver := metav1.ObjectMeta{Name: cmp.Or(c.driver, "disk.example"),
			Annotations: map[string]string{v1alpha1.ProfileAnnotation: c.present}}
		snap := metav1.ObjectMeta{Name: "snap", Annotations: map[string]string{v1alpha1.SnapshotReachAnnotation: cmp.Or(c.reach, "any")}}
		s := setting{
			model: &storagev1.StorageClass{Provisioner: driver.Name}, driver: &storagev1.CSIDriver{ObjectMeta: driver},
			snapshotClass: &snapshotv1.VolumeSnapshotClass{ObjectMeta: snap}, snapshotClasses: 1,
		}
		s.profile, _ = profile.For(driver.Name, driver.Annotations)
		if c.change != nil {
			c.change(&s)
		}
		annotations, notes := s.follows(reportOf(c.results))
		got := strings.Join(sift.Map(annotations, func(a annotation) string { return fmt.Sprint(a.Value, " ", a.InEffect) }), "; ")
		if said := strings.Join(notes, " "); got != c.want || !strings.Contains(said, c.note) || (said == "") != (c.note == "") {
			t.Errorf("%s: got %q and the notes %q, want %q and %q", name, got, notes, c.want, c.note)
		}
	}
}

func TestOnlyAFaultFailsTheCommand(t *testing.T) {
	for name, c := range map[string]struct {
		results results
		failed  string
	}{
		"traits": {
			results: results{separateCheck: yes, otherZoneCheck: no, outliveCheck: no, expansionCheck: no, secondNodeCheck: no},
		},
		"nothing tried": {failed: "separate-volumes"},
		"no move":       {results: results{separateCheck: yes, moveCheck: no}, failed: "move"},
		"no answer":     {results: results{separateCheck: yes, expansionCheck: unknown}, failed: "expansion"},
	} {
		if err := reportOf(c.results).err(); (err == nil) != (c.failed == "") ||
			(err != nil && !strings.HasSuffix(err.Error(), ": "+c.failed)) {
			t.Errorf("%s: got %v, want a failure of %q", name, err, c.failed)
		}
	}
}
