package operate

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
)

// describeMethod says how a move gets the data across, and why. It is nil for any other swap.
func describeMethod(planned *plan.Plan, data v1alpha1.CustomSource) []string {
	switch {
	case planned == nil || planned.Method == "":
		return nil
	case planned.Method == v1alpha1.BySnapshot && data.ChoosesMethod():
		return []string{"by snapshot, since the driver has snapshots and can make the new volumes"}
	case planned.Method == v1alpha1.BySnapshot:
		return []string{"by snapshot, as --method asks"}
	}
	how := "by copy, as --method asks"
	if planned.MethodReason != "" {
		how = "by copy, since " + planned.MethodReason
	}
	copied, compared := planned.Members[0].Copy, "names, sizes, owners and attributes of all files, and the contents of those that changed last"
	if data.Verify == v1alpha1.VerifyFull {
		compared = "every byte, which adds to the downtime"
	}
	when := "while the member runs, and only the last changes once it has stopped"
	if copied.Cold {
		when = "once the member has stopped"
	}
	return []string{how, fmt.Sprintf("the data is read on node %s, %s", copied.SourceNode, when), "verified before the switch: " + compared}
}

// copyFigures says how far a swap's copies have come at step, which is the present one or has just ended. It is empty if there is nothing to say.
func copyFigures(status *v1alpha1.SwapStatus, step v1alpha1.Step) string {
	var all []string
	for _, m := range status.Members {
		if m.Copy == nil || m.Copy.Progress.Pass == 0 {
			continue
		}
		p := m.Copy.Progress
		running := fmt.Sprintf("pass %d: %s of %s, %d of %d files, %s/s",
			p.Pass, bytesText(p.Bytes), bytesText(p.TotalBytes), p.Files, p.TotalFiles, bytesText(p.BytesPerSecond))
		switch final := time.Duration(p.FinalPassMilliseconds) * time.Millisecond; {
		case step == v1alpha1.StepPrepare && final > 0:
			all = append(all, running+"; downtime to expect: a restart and "+text.Duration(max(final.Round(100*time.Millisecond), 100*time.Millisecond)))
		case step == v1alpha1.StepCopy && m.Copy.Stage == v1alpha1.CopyVerified:
			all = append(all, fmt.Sprintf("the final pass copied %s; the copy of %s in %d files is verified",
				bytesText(p.Bytes), bytesText(p.TotalBytes), p.TotalFiles))
		case step == v1alpha1.StepPrepare, step == v1alpha1.StepCopy && m.Copy.Cold:
			all = append(all, running)
		}
	}
	return strings.Join(all, " | ")
}

func bytesText(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }
