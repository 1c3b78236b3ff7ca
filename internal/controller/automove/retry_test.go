package automove

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

func TestAutoMoveTriesAgainOnlyWhatMayPass(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	// failed is a swap that was created a day ago, and ended so many minutes ago.
	failed := func(name, reason, message string, minutes int) *v1alpha1.VolumeSwap {
		swap := &v1alpha1.VolumeSwap{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(now.Add(-24 * time.Hour))}}
		swap.Status.Step, swap.Status.Ended = v1alpha1.StepDone, new(metav1.NewTime(now.Add(-time.Duration(minutes)*time.Minute)))
		swap.Status.Conditions = []metav1.Condition{{Type: v1alpha1.Succeeded, Status: metav1.ConditionFalse, Reason: reason, Message: message}}
		return swap
	}
	// series is so many failed tries, of which the last ended so many minutes ago.
	series := func(tries int, minutes int) []*v1alpha1.VolumeSwap {
		swaps := []*v1alpha1.VolumeSwap{failed("m", reasons.Driver, "", 1000)}
		for number := 2; number <= tries; number++ {
			swaps = append(swaps, failed(fmt.Sprint("m-", number), reasons.Driver, "", minutes+tries-number))
		}
		return swaps
	}
	one := func(reason, message string, minutes int) []*v1alpha1.VolumeSwap {
		return []*v1alpha1.VolumeSwap{failed("m", reason, message, minutes)}
	}
	unstamped := func(minutes int) []*v1alpha1.VolumeSwap {
		swaps := one(reasons.Deadline, "", minutes)
		swaps[0].CreationTimestamp, swaps[0].Status.Ended = *swaps[0].Status.Ended, nil
		return swaps
	}
	type retryCase struct {
		swaps  []*v1alpha1.VolumeSwap
		action retryAction
		name   string
	}
	cases := map[string]retryCase{
		"the first try":            {nil, tryNow, "m"},
		"another member's swap":    {[]*v1alpha1.VolumeSwap{failed("other", reasons.Claim, "", 0)}, tryNow, "m"},
		"within the first wait":    {one(reasons.Driver, "", 4), tryLater, "m-2"},
		"within the second wait":   {series(2, 9), tryLater, "m-3"},
		"after the second wait":    {series(2, 10), tryNow, "m-3"},
		"within the fourth wait":   {series(4, 39), tryLater, "m-5"},
		"after the fourth wait":    {series(4, 40), tryNow, "m-5"},
		"all tries are used":       {series(5, 500), triesUsedUp, ""},
		"a user deleted the first": {series(5, 500)[1:], tryNow, "m"},
		"no end is stored, recent": {unstamped(4), tryLater, "m-2"},
		"no end is stored, old":    {unstamped(5), tryNow, "m-2"},
		"a throttled snapshot":     {one(reasons.NoSnapshots, "rpc error: code = PermissionDenied desc = slow down", 5), tryNow, "m-2"},
		"no snapshots at all":      {one(reasons.NoSnapshots, "rpc error: code = Unimplemented desc = no", 5), wouldNotPass, "m-2"},
		"the latest end decides":   {append(series(2, 60)[1:], failed("m", reasons.Claim, "", 30)), wouldNotPass, "m-3"},
	}
	for _, reason := range []string{reasons.Deadline, reasons.Driver, reasons.Quota, reasons.Budget, reasons.NoNode, reasons.Unsure, reasons.Busy} {
		cases[reason] = retryCase{one(reason, "", 5), tryNow, "m-2"}
	}
	for _, reason := range []string{reasons.Cancelled, reasons.Claim, reasons.Mismatch, reasons.NotReady, reasons.Set, reasons.Source, "Swapped"} {
		cases[reason] = retryCase{one(reason, "", 500), wouldNotPass, "m-2"}
	}
	for name, c := range cases {
		if got := decideTry("m", c.swaps, 5*time.Minute, now); got.action != c.action || got.name != c.name {
			t.Errorf("%s: action %d with swap %q, want %d with %q", name, got.action, got.name, c.action, c.name)
		}
	}
}
