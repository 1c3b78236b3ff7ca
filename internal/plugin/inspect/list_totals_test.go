//go:build api

package inspect_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestListShowsWhoHasNoSnapshotAndWhatIsKept(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 2, "data", "wal"))
	protected := func() string {
		var claims []string
		for _, v := range items[struct {
			Claim        string
			LastSnapshot time.Time
		}](s, "list") {
			if !v.LastSnapshot.IsZero() {
				claims = append(claims, v.Claim)
			}
		}
		return strings.Join(claims, " ")
	}
	s.ordinal("list").says("STATE LAST SNAPSHOT", "Bound <none>", "!Total")
	s.ordinal("snapshot", "sts/db", "--name=safe", "--allow-skew").says()
	s.ordinal("list").says("!Bound <none>", "Total: 4 VolumeSnapshots, with a restore size of 4.0 GiB.")
	s.kubectl("delete", "volumesnapshot", "wal-db-1-safe")
	rig.OK(t, rig.Is("claims whose member has a whole snapshot", protected(), "data-db-0 wal-db-0"))
	s.tenant().await("list", "Bound <unknown>", "!Total", "volumesnapshots (snapshots)")

	s.ordinal("restore", "db-0", "--from=safe", "--yes").says()
	s.await("list", "Total: 2 disks kept or left behind, of 2.0 GiB; 3 VolumeSnapshots")
	s.ordinal("list", "db-1").says("Total: 1 VolumeSnapshot,")
	s.ordinal("list", "--kept").says("Total: 2 disks kept or left behind, of 2.0 GiB.", "!LAST SNAPSHOT")
	type total struct{ Count, Bytes int64 }
	var doc struct {
		Totals struct{ Kept, Snapshots total }
	}
	rig.OK(t, json.Unmarshal([]byte(s.ordinal("list", "-o", "json").says().stdout), &doc))
	rig.OK(t, rig.Is("totals", [2]total{doc.Totals.Kept, doc.Totals.Snapshots}, [2]total{{2, 2 * rig.Size}, {3, 3 * rig.Size}}))

	s.kubectl("annotate", "volumesnapshot", "data-db-0-safe", v1alpha1.QuiescedAnnotation+"=together")
	s.kubectl("label", "volumesnapshot", "wal-db-0-safe", v1alpha1.SnapshotLabel+"-", v1alpha1.UnconfirmedLabel+"=safe")
	s.ordinal("list", "--snapshots").says("QUIESCED", "s together", "s no", "safe wal-db-0-safe false", "s unconfirmed", "Total: 3")
	s.ordinal("list", "--snapshots", "-o", "json").says(`"quiesced": "together"`, `"unconfirmed": true`)
	rig.OK(t, rig.Is("claims beside an unconfirmed part", protected(), ""))
}
