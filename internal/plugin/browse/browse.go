// Package browse runs a command on a snapshot or a kept volume. It creates one pod, renews that pod's lease, and deletes the pod.
// The controller makes and removes the claims, so nothing depends on this program reaching its end.
package browse

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
)

// Options are the flags of browse, and its waits. Exactly one of From and FromVolumes is given.
type Options struct {
	From        string
	FromVolumes []string
	Image       string
	// Command is empty for a shell.
	Command []string
	// Timeout bounds the pod's start.
	Timeout time.Duration
	// Lease is how long the browse outlives this program. Patience is how long trouble has to last before the browse gives up.
	Lease, Patience time.Duration
}

// Defaults has the waits.
func Defaults() Options {
	return Options{Timeout: 30 * time.Minute, Lease: browsing.DefaultLease, Patience: time.Minute}
}

const (
	pollEvery = 250 * time.Millisecond
	// renewalsInLease lets several renewals in a row fail.
	renewalsInLease = 6
)

// A Browse is a pod whose lease is being renewed.
type Browse struct {
	// Pod is as it was last read.
	Pod *corev1.Pod

	session *session.Session
	options Options
	// contents has a sentence for each mount.
	contents     []string
	stopRenewing func()
}

// Run returns the command's exit status. All that it says itself goes to standard error.
func Run(ctx context.Context, s *session.Session, target string, o Options) (status int, err error) {
	// A reader of our output may end first, as head does, and a write to it must not end the clean-up.
	signal.Ignore(syscall.SIGPIPE)
	running, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	b, err := Create(running, s, target, o)
	if err != nil {
		return 0, err
	}
	if err = b.AwaitStart(running); err == nil {
		status, err = b.exec(running)
	}
	if running.Err() != nil {
		err = errors.New("the browse was interrupted")
	}
	stop() // another signal ends the program
	b.Close(ctx)
	return status, err
}

// Create creates the pod, and renews its lease until ctx ends or the browse is closed.
func Create(ctx context.Context, s *session.Session, target string, o Options) (*Browse, error) {
	s.Prose = s.ErrOut
	wanted, contents, err := describe(ctx, s, target, o)
	if err != nil {
		return nil, err
	}
	if wanted.Image, err = chooseImage(ctx, s, o.Image); err != nil {
		return nil, err
	}
	wanted.Name = browsing.PodName(rand.Uint32())
	pod, stranger, err := wanted.Create(ctx, s.API)
	switch {
	case err != nil && wanted.Image == browsing.UnknownImage:
		return nil, fmt.Errorf("create the pod: %w; if a policy limits images, name one with --image", err)
	case err != nil:
		return nil, fmt.Errorf("create the pod: %w", err)
	case stranger:
		s.Warn("the member's user is not known, and the namespace admits no pod that runs as root, so some files may not be readable.")
	}
	renewing, stop := context.WithCancel(ctx)
	b, name := &Browse{Pod: pod, session: s, options: o, contents: contents, stopRenewing: stop}, client.ObjectKeyFromObject(pod)
	if err := b.renew(renewing, name); err != nil {
		b.Close(context.WithoutCancel(ctx))
		return nil, fmt.Errorf("renew the lease of pod %s: %w", pod.Name, err)
	}
	go func() {
		_ = wait.PollUntilContextCancel(renewing, o.Lease/renewalsInLease, false, func(ctx context.Context) (bool, error) {
			return apierrors.IsNotFound(b.renew(ctx, name)), nil // after any other failure, the next renewal may be in time
		})
	}()
	return b, nil
}

// chooseImage leaves it to the controller to name the tools image to a user who has rights in one namespace only.
func chooseImage(ctx context.Context, s *session.Session, given string) (string, error) {
	if given != "" {
		return given, nil
	}
	switch image, err := tools.Image(ctx, s.API); {
	case apierrors.IsForbidden(err):
		return browsing.UnknownImage, nil
	case err != nil:
		return "", fmt.Errorf("find the tools image: %w", err)
	case image == "":
		return "", errors.New(tools.NoImageToBrowse)
	default:
		return image, nil
	}
}

func (b *Browse) renew(ctx context.Context, name client.ObjectKey) error {
	ctx, cancel := context.WithTimeout(ctx, max(b.options.Lease/3, 10*time.Second))
	defer cancel()
	pod := &corev1.Pod{}
	pod.Namespace, pod.Name = name.Namespace, name.Name
	patch := fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.BrowseRenewedAnnotation, strconv.FormatInt(time.Now().UnixNano(), 10))
	return b.session.API.Patch(ctx, pod, client.RawPatch(types.MergePatchType, []byte(patch)))
}

// Close deletes the pod, and waits for its claims to go, so that a kept volume is free for the next command.
// It only warns if that fails, because the controller finishes the work.
func (b *Browse) Close(ctx context.Context) {
	b.stopRenewing()
	ctx, cancel := context.WithTimeout(ctx, b.options.Patience)
	defer cancel()
	api := b.session.API
	err := tools.DeletePod(ctx, api, b.Pod)
	if err == nil {
		err = wait.PollUntilContextCancel(ctx, pollEvery, true, func(ctx context.Context) (bool, error) {
			if pod, err := lookup.Find[corev1.Pod](ctx, api, b.Pod.Namespace, b.Pod.Name); pod != nil || err != nil {
				return false, err
			}
			var claims corev1.PersistentVolumeClaimList
			err := api.List(ctx, &claims, client.InNamespace(b.Pod.Namespace), client.MatchingLabels{v1alpha1.BrowseLabel: b.Pod.Name})
			return len(claims.Items) == 0, err
		})
	}
	if err != nil {
		b.session.Warn(fmt.Sprintf("pod %s or its claims have not gone yet (%v). The controller removes them.", b.Pod.Name, err))
	}
}
