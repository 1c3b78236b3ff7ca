package imported

import (
	"fmt"
	"strings"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
)

func TestAnErrorEndsTheWaitOnlyIfItIsCertainOrHasLasted(t *testing.T) {
	const throttled = "rpc error: code = PermissionDenied desc = rate limit"
	for name, c := range map[string]struct {
		// errors are what the VolumeSnapshot shows, 40 seconds apart.
		errors []string
		want   string
	}{
		"no such snapshot":       {[]string{notListed + " snap-1"}, `has no snapshot "snap-1"`},
		"a short error":          {[]string{throttled, throttled}, ""},
		"a lasting error":        {[]string{throttled, throttled, throttled}, "could not look up snapshot \"snap-1\": " + throttled},
		"an error that returned": {[]string{throttled, throttled, "", throttled}, ""},
		"a slow snapshot":        {[]string{"", "", "", ""}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			i, now := Import{Handle: Handle{Driver: "d", ID: "snap-1"}}, time.Unix(1, 0)
			var waitingFor string
			var err error
			for _, message := range c.errors {
				status := &snapshotv1.VolumeSnapshotStatus{Error: &snapshotv1.VolumeSnapshotError{Message: &message}}
				waitingFor, err = i.waitingFor(&snapshotv1.VolumeSnapshot{Status: status}, now)
				now = now.Add(40 * time.Second)
			}
			if waits := c.want == ""; waits != (err == nil) || waits != (waitingFor != "") || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("waits for %q with the error %v, want the error %q", waitingFor, err, c.want)
			}
		})
	}
}
