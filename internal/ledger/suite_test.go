package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// suite is what every ledger must do. open returns a new client of the same ledger each time.
func suite(t *testing.T, open func() *ledger.Ledger) {
	for name, test := range map[string]func(*testing.T, func() *ledger.Ledger){
		"racing nodes leave one holder":      oneHolder,
		"a release needs its token":          releaseNeedsToken,
		"ending compares versions":           endComparesVersions,
		"holds are listed by node":           holdsAreListed,
		"a waiter hears of a release":        waiterHears,
		"no edit of a record is lost":        noEditIsLost,
		"records are found three ways":       recordsAreFound,
		"a failed or empty edit stores none": failedEditStoresNothing,
		"a timeline is bounded":              timelineIsBounded,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open)
		})
	}
}

// key has an ID that is too long for a name or a label, and has characters that neither allows.
func key(t *testing.T) ledger.HoldKey {
	return ledger.HoldKey{Volume: volumes.Volume{Driver: "rig.example", ID: strings.Repeat("/Sub#", 80) + t.Name()}, Kind: v1alpha1.MountHold}
}

func admission(path, token string) v1alpha1.Admission {
	return v1alpha1.Admission{Path: path, Token: token, Time: metav1.Now()}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func oneHolder(t *testing.T, open func() *ledger.Ledger) {
	// Opening is slow, and would give the first node a head start that no other could make up.
	ledgers := make([]*ledger.Ledger, 8)
	for n := range ledgers {
		ledgers[n] = open()
	}
	for volume := range 20 {
		k := key(t)
		k.ID += fmt.Sprint(volume)
		var winners atomic.Int32
		var nodes errgroup.Group
		for n, l := range ledgers {
			nodes.Go(func() error {
				_, err := l.Take(t.Context(), k, fmt.Sprint("node-", n), admission("/p", "t"))
				if _, held := errors.AsType[*ledger.HeldError](err); held {
					return nil
				}
				winners.Add(1)
				return err
			})
		}
		rig.OK(t, nodes.Wait())
		rig.OK(t, rig.Is("winners", winners.Load(), 1))
	}
}

func releaseNeedsToken(t *testing.T, open func() *ledger.Ledger) {
	l, ctx := open(), t.Context()
	rig.OK(t, rig.Is("repeat", rig.Must(l.Take(ctx, key(t), "a", admission("/one", "1")))(t), false))
	stale := rig.Must(l.Hold(ctx, key(t)))(t)
	rig.OK(t, rig.Is("repeat", rig.Must(l.Take(ctx, key(t), "a", admission("/one", "2")))(t), true))
	rig.OK(t, rig.Is("repeat", rig.Must(l.Take(ctx, key(t), "a", admission("/two", "3")))(t), false))
	for _, token := range []string{"1", "3", "3"} {
		rig.OK(t, rig.Is("ended by token "+token, rig.Must(l.Release(ctx, key(t), nil, token))(t), false))
	}
	rig.OK(t, rig.Is("ended from a stale read", rig.Must(l.Release(ctx, key(t), stale, "1"))(t), false))
	rig.OK(t, rig.Is("ended", rig.Must(l.Release(ctx, key(t), nil, "2"))(t), true))
	_, err := l.Hold(ctx, key(t))
	wantError(t, err, ledger.ErrNotFound)
}

func endComparesVersions(t *testing.T, open func() *ledger.Ledger) {
	l, ctx := open(), t.Context()
	rig.Must(l.Take(ctx, key(t), "a", admission("/p", "1")))(t)
	stale := rig.Must(l.Hold(ctx, key(t)))(t)
	rig.Must(l.Take(ctx, key(t), "a", admission("/p", "2")))(t)
	wantError(t, l.End(ctx, stale), ledger.ErrConflict)

	last := rig.Must(l.Hold(ctx, key(t)))(t)
	rig.OK(t, l.End(ctx, last))
	wantError(t, l.End(ctx, last), ledger.ErrConflict)
	rig.Must(l.Take(ctx, key(t), "b", admission("/p", "3")))(t)
	wantError(t, l.End(ctx, stale), ledger.ErrConflict)
	wantError(t, l.End(ctx, last), ledger.ErrConflict)
	rig.OK(t, rig.Is("holder", rig.Must(l.Hold(ctx, key(t)))(t).Spec.Node, "b"))
}

func holdsAreListed(t *testing.T, open func() *ledger.Ledger) {
	l, ctx := open(), t.Context()
	const odd = "projects/p,zones=z\\i!"
	for i, hold := range []struct{ driver, node string }{{"one.example", odd}, {"one.example", odd}, {"one.example", "b"}, {"two.example", odd}} {
		rig.Must(l.Take(ctx, ledger.HoldKey{Volume: volumes.Volume{Driver: hold.driver, ID: fmt.Sprint(i)}, Kind: v1alpha1.AttachHold}, hold.node, admission("", "t")))(t)
	}
	rig.OK(t, rig.Is("of a driver on a node", len(rig.Must(l.Holds(ctx, "one.example", odd))(t)), 2))
	rig.OK(t, rig.Is("on a node", len(rig.Must(l.Holds(ctx, "", odd))(t)), 3))
	rig.OK(t, rig.Is("of a driver", len(rig.Must(l.Holds(ctx, "two.example", ""))(t)), 1))
}

func waiterHears(t *testing.T, open func() *ledger.Ledger) {
	l, ctx := open(), t.Context()
	rig.Must(l.Take(ctx, key(t), "a", admission("/p", "1")))(t)
	hold := rig.Must(l.Hold(ctx, key(t)))(t)
	brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	if l.AwaitChange(brief, hold) == nil {
		t.Fatal("the wait ended with no change")
	}
	var waiter errgroup.Group
	other := open()
	waiter.Go(func() error { return other.AwaitChange(ctx, hold) })
	rig.OK(t, l.End(ctx, hold))
	rig.OK(t, waiter.Wait())
	rig.OK(t, l.AwaitChange(ctx, hold)) // it went before this wait began
}

func edit(t *testing.T, l *ledger.Ledger, name string, change func(*v1alpha1.VolumeRecord)) (*v1alpha1.VolumeRecord, error) {
	return l.EditRecord(t.Context(), ledger.RecordName(name), func(record *v1alpha1.VolumeRecord) error {
		record.Spec.Driver = key(t).Driver
		change(record)
		return nil
	})
}

func noEditIsLost(t *testing.T, open func() *ledger.Ledger) {
	var writers errgroup.Group
	for range 8 {
		l := open()
		writers.Go(func() error {
			_, err := edit(t, l, t.Name(), func(r *v1alpha1.VolumeRecord) { r.Status.CapacityBytes++ })
			return err
		})
	}
	rig.OK(t, writers.Wait())
	rig.OK(t, rig.Is("edits", rig.Must(open().Record(t.Context(), ledger.RecordName(t.Name())))(t).Status.CapacityBytes, 8))
}

func recordsAreFound(t *testing.T, open func() *ledger.Ledger) {
	l, ctx := open(), t.Context()
	for _, name := range []string{"first", "second"} {
		rig.Must(edit(t, l, name, func(r *v1alpha1.VolumeRecord) {
			r.Spec.Claim, r.Status.VolumeID = &v1alpha1.Claim{Namespace: "ns", Name: "data-db-0"}, key(t).ID+name
		}))(t)
	}
	byVolume := rig.Must(l.RecordsOfVolume(ctx, volumes.Volume{Driver: key(t).Driver, ID: key(t).ID + "second"}))(t)
	rig.OK(t, rig.Is("by volume", fmt.Sprint(len(byVolume), byVolume[0].Name), "1second"))
	rig.OK(t, rig.Is("by claim", len(rig.Must(l.RecordsOfClaim(ctx, "ns", "data-db-0"))(t)), 2))
	rig.OK(t, rig.Is("by claim elsewhere", len(rig.Must(l.RecordsOfClaim(ctx, "other", "data-db-0"))(t)), 0))

	rig.OK(t, l.DropRecord(ctx, rig.Must(l.Record(ctx, "first"))(t)))
	_, err := l.Record(ctx, "first")
	wantError(t, err, ledger.ErrNotFound)
}

func failedEditStoresNothing(t *testing.T, open func() *ledger.Ledger) {
	l, ctx := open(), t.Context()
	_, err := l.EditRecord(ctx, "failed", func(r *v1alpha1.VolumeRecord) error {
		r.Spec.Driver = "rig.example"
		return errors.ErrUnsupported
	})
	wantError(t, err, errors.ErrUnsupported)
	rig.Must(l.EditRecord(ctx, "failed", func(*v1alpha1.VolumeRecord) error { return nil }))(t)
	_, err = l.Record(ctx, "failed")
	wantError(t, err, ledger.ErrNotFound)
}

func timelineIsBounded(t *testing.T, open func() *ledger.Ledger) {
	record := rig.Must(edit(t, open(), t.Name(), func(r *v1alpha1.VolumeRecord) {
		for i := range 200 {
			r.Note(time.Now(), fmt.Sprint("Step", i), "x"+strings.Repeat("é", 5000))
		}
	}))(t)
	timeline := record.Status.Timeline
	rig.OK(t, rig.Is("timeline", fmt.Sprintln(len(timeline), timeline[0].Reason, timeline[63].Reason, len(timeline[0].Message)), "64 Step0 Step199 1023\n"))
}
