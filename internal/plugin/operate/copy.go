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

// copyFigures says how far a swap's copies have come. It is empty while none is running.
func copyFigures(status *v1alpha1.SwapStatus) string {
	if status.Step != v1alpha1.StepPrepare && status.Step != v1alpha1.StepCopy {
		return ""
	}
	var all []string
	for _, m := range status.Members {
		if m.Copy == nil || m.Copy.Progress.Pass == 0 {
			continue
		}
		p := m.Copy.Progress
		figures := fmt.Sprintf("pass %d: %s of %s, %d of %d files, %s/s", p.Pass, bytesText(p.Bytes), bytesText(p.TotalBytes), p.Files, p.TotalFiles, bytesText(p.BytesPerSecond))
		if final := time.Duration(p.FinalPassMilliseconds) * time.Millisecond; final > 0 && status.Step == v1alpha1.StepPrepare {
			figures += "; downtime to expect: a restart and " + text.Duration(max(final.Round(100*time.Millisecond), 100*time.Millisecond))
		}
		all = append(all, figures)
	}
	return strings.Join(all, " | ")
}

func bytesText(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }
