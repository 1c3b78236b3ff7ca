//go:build api

package operate_test

import (
	"fmt"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
)

func limited(t *testing.T, most int, replicas int32) scene {
	t.Helper()
	return sceneOn(t, shared, fakenode.Driver{MaxSnapshots: most, Profile: fmt.Sprint("max-snapshots=", most)}, replicas, "data")
}

func TestRetainWorksEveryNightAtTheDriversLimit(t *testing.T) {
	t.Parallel()
	s := limited(t, 3, 2)
	night := func(n, retain int) *call {
		return s.ordinal("snapshot", "sts/db", fmt.Sprint("--name=n", n), fmt.Sprint("--retain=", retain))
	}
	for n := 1; n <= 3; n++ {
		night(n, 3).succeeds("!Deleted")
	}
	night(4, 3).succeeds("Deleted snapshot n1 first")
	night(5, 3).succeeds("Deleted snapshot n2 first")
	night(6, 7).fails("allows no more than 3", "Use --retain 3 or less", "max-snapshots=NUMBER")
	s.ordinal("snapshot", "db-1", "--name=by-hand").fails("data-db-1-n3, data-db-1-n4, data-db-1-n5", "Delete one")
	same(t, "snapshots", s.snapshotNames(), []string{"n3", "n4", "n5"})
}

func TestRetainNeverDeletesTheLastGoodSnapshotToMakeRoom(t *testing.T) {
	t.Parallel()
	s := limited(t, 2, 1)
	s.ordinal("snapshot", "db-0", "--name=n1", "--retain=2").succeeds()
	s.ordinal("snapshot", "db-0", "--name=n2", "--retain=2").succeeds()
	s.kubectl("annotate", "--overwrite", "volumesnapshot", "data-db-0-n2", v1alpha1.SeriesAnnotation+"-")
	s.ordinal("snapshot", "db-0", "--name=n3", "--retain=1").fails("nothing was changed", "keeps the newest good snapshot until the next is ready")
	same(t, "snapshots", s.snapshotNames(), []string{"n1", "n2"})
}

func TestRetainDoesNotCountASnapshotThatCannotBeRestored(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	for _, name := range []string{"n1", "n2", "n3"} {
		s.ordinal("snapshot", "sts/db", "--name", name, "--retain=9").succeeds()
	}
	s.kubectl("delete", "volumesnapshot", "data-db-1-n2")
	s.kubectl("annotate", "--overwrite", "volumesnapshot", "data-db-0-n3", v1alpha1.SourceVolumeAnnotation+"=an-earlier-volume")
	s.ordinal("snapshot", "sts/db", "--name=n4", "--retain=2").succeeds("!Deleted")
}

func TestSnapshotOutlastsAPassingRefusalButNotALastingOne(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, shared, fakenode.Driver{PassingErrors: 5}, 1, "data")
	s.ordinal("snapshot", "db-0").succeeds("is ready")

	s = sceneOn(t, shared, fakenode.Driver{PassingErrors: 1 << 20}, 1, "data")
	s.ordinal("snapshot", "db-0", "--driver-error-wait=4s").fails("being tried again", "PermissionDenied", "its parts are deleted")

	s = sceneOn(t, shared, fakenode.Driver{NoSnapshots: true}, 1, "data")
	s.ordinal("snapshot", "db-0", "--driver-error-wait=100h").fails("Unimplemented")
}
