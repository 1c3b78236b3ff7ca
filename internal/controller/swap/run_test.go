package swap

import (
	"context"
	"errors"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// statusWrites is a client that can only take a swap's status.
type statusWrites struct {
	client.WithWatch
	writer statusWriter
}

func (c *statusWrites) Status() client.SubResourceWriter { return &c.writer }

type statusWriter struct {
	client.SubResourceWriter
	message string
}

func (w *statusWriter) Update(_ context.Context, sent client.Object, _ ...client.SubResourceUpdateOption) error {
	if swap, is := sent.(*v1alpha1.VolumeSwap); is {
		w.message = swap.Outcome().Message
	}
	return nil
}

func TestOnlyABriefWaitStaysOutOfTheStatus(t *testing.T) {
	const poll = time.Hour
	wait := step.Waiting("claim data to go")
	for name, c := range map[string]struct {
		storedAt     time.Time
		cause        error
		otherChanges bool
		wantWrite    bool
	}{
		"a wait just after a write":       {storedAt: time.Now(), cause: wait},
		"a wait that has lasted":          {storedAt: time.Now().Add(-briefWait * poll), cause: wait, wantWrite: true},
		"a wait after a restart":          {cause: wait, wantWrite: true},
		"a wait with more to be stored":   {storedAt: time.Now(), cause: wait, otherChanges: true, wantWrite: true},
		"an error right after that write": {storedAt: time.Now(), cause: errors.New("refused"), wantWrite: true},
	} {
		t.Run(name, func(t *testing.T) {
			api := &statusWrites{}
			r := newRun(&reconciler{Config: Config{Client: api, Poll: poll}}, &lane{}, &v1alpha1.VolumeSwap{})
			r.storedAt, r.unsaid, r.status.Exposed = c.storedAt, "an earlier wait", c.otherChanges
			if err := r.pause(t.Context(), c.cause); err != nil {
				t.Fatal(err)
			}
			wantStored, wantUnsaid := "", c.cause.Error()
			if c.wantWrite {
				wantStored, wantUnsaid = wantUnsaid, wantStored
			}
			if api.writer.message != wantStored || r.unsaid != wantUnsaid {
				t.Errorf("stored %q and remembered %q, want %q and %q", api.writer.message, r.unsaid, wantStored, wantUnsaid)
			}
		})
	}
}
