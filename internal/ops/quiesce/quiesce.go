// Package quiesce holds a hook in an application's containers, and proves that the hook was held throughout.
//
// A shell script runs the hook, and enforces its time limit inside the container, where no outage can reach.
// The proof is the order of that script's reports: it has read our request to let go before it closed the hook's input,
// and the hook has ended only after that.
package quiesce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/hook"
)

const (
	// grace is how long a hook that is not quiet may run beyond its time limit, before its commands get SIGTERM.
	grace = 5 * time.Second
	// resumeGrace is the same for a hook that was quiet. To stop one that is only slow to resume would leave its application held.
	resumeGrace = 2 * time.Minute
	// lastWait is how long the end of a hook is waited for, once its time is up or the snapshot has failed.
	lastWait = grace + 3*time.Second
)

// Exec runs a command in a container, and returns when the command or ctx ends.
type Exec func(ctx context.Context, pod *corev1.Pod, container string, command []string, streams remotecommand.StreamOptions) error

// While calls cut once all writers are quiet, and then releases them. It returns nil only if every hook was held from
// before cut was called until after cut had returned. The context of cut ends as soon as a hook is lost.
func While(ctx context.Context, exec Exec, h hook.Hook, writers []hook.Writer, cut func(context.Context) error) error {
	ctx, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	streaming, hangUp := context.WithTimeout(context.WithoutCancel(ctx), h.Timeout+lastWait)
	defer hangUp()
	holds := sift.Map(writers, func(w hook.Writer) *hold { return start(streaming, exec, h, w, lose) })
	release := func() {
		for _, held := range holds {
			held.release()
		}
	}
	// cut may be stuck in a request, and the application must not wait for that.
	stopWatching := context.AfterFunc(ctx, release)

	for _, held := range holds {
		select {
		case <-held.quiet:
		case <-ctx.Done():
		}
	}
	err := context.Cause(ctx)
	if err == nil {
		err = cut(ctx)
	}
	if stopWatching() {
		release()
	} else {
		err = context.Cause(ctx)
	}
	if err != nil {
		defer time.AfterFunc(lastWait, hangUp).Stop()
	}
	for _, held := range holds {
		<-held.done
	}
	return outcome(holds, h, err)
}

// outcome words the first failure, and names the pods whose applications may still be held.
func outcome(holds []*hold, h hook.Hook, err error) error {
	if lost, is := errors.AsType[*lostError](err); is {
		err = cmp.Or(lost.hold.verdict(h), err)
	}
	for _, held := range holds {
		if err == nil {
			err = held.verdict(h)
		}
	}
	unended := sift.Map(sift.Only(holds, (*hold).mayStillRun), func(held *hold) string { return held.Pod.Name })
	if len(unended) > 0 {
		return fmt.Errorf("%w; the hook was not seen to end in %s, so check that the application goes on after %s at the latest",
			err, text.List(unended), text.Duration(h.Timeout))
	}
	return err
}
