// Package hook decides which hook a snapshot holds, and in which containers. It does no I/O.
package hook

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// The limits on how long a hook is held.
const (
	DefaultTimeout = 30 * time.Second
	minTimeout     = time.Second
	maxTimeout     = time.Hour
)

// A Hook keeps an application quiet while its snapshot is cut. The zero value is no hook.
type Hook struct {
	// Command is a shell script. It may hold a secret.
	Command string
	// Container is empty for the one that can write to the member's claims.
	Container string
	Timeout   time.Duration
	// Together holds all members at once.
	Together bool
}

// Flags are what the user has typed. Each that is set overrides its annotation.
type Flags struct {
	Command, Container string
	Timeout            *time.Duration
	Together           *bool
	// Skip ignores the annotations.
	Skip bool
}

// For returns the hook of set's members. Workloads are needed only if set is neither a StatefulSet nor a Deployment.
func For(set member.Set, workloads member.Workloads, flags Flags) (Hook, error) {
	if flags.Skip {
		if flags != (Flags{Skip: true}) {
			return Hook{}, errors.New("--no-hook does not go with --hook, --hook-container, --hook-timeout or --together")
		}
		return Hook{}, nil
	}
	h, err := annotated(owners(set, workloads), flags)
	if err != nil {
		return Hook{}, fmt.Errorf("%w; to take one snapshot without a hook, add --no-hook", err)
	}
	if flags.Timeout != nil {
		if err := checkTimeout(*flags.Timeout); err != nil {
			return Hook{}, fmt.Errorf("--hook-timeout: %w", err)
		}
	}
	switch {
	case h == Hook{}:
		return h, nil
	case !utf8.ValidString(h.Command):
		return Hook{}, errors.New("the hook is not UTF-8 text; save its file as UTF-8")
	case strings.TrimSpace(h.Command) == "":
		return Hook{}, fmt.Errorf("%s has settings for a hook, but no hook; add --hook or the annotation %s",
			set.Title(), v1alpha1.HookAnnotation)
	}
	h.Timeout = cmp.Or(h.Timeout, DefaultTimeout)
	return h, nil
}

// owners are the workloads whose annotations count for set. A claim has those that mount it.
func owners(set member.Set, workloads member.Workloads) []member.Set {
	switch set.Kind {
	case v1alpha1.ClaimWorkload:
		return workloads.Mounting(set.Namespace, set.Name)
	case v1alpha1.PodWorkload:
		if pod := sift.Named(workloads.Pods, set.Name); pod != nil {
			set.Annotations = pod.Annotations
		}
	}
	return []member.Set{set}
}

// annotated fails unless all owners come to the same hook.
func annotated(owners []member.Set, flags Flags) (Hook, error) {
	agreed := flags.over(Hook{})
	for i, owner := range owners {
		own, err := read(owner)
		if err != nil {
			return Hook{}, fmt.Errorf("%s: %w", owner.Title(), err)
		}
		if own = flags.over(own); i > 0 && own != agreed {
			return Hook{}, fmt.Errorf("%s and %s mount the claim, and their annotations under %s differ; make them alike",
				owners[0].Title(), owner.Title(), v1alpha1.SnapshotPrefix)
		}
		agreed = own
	}
	return agreed, nil
}

// asUnix undoes what an editor on Windows adds. A shell would not know the command "exit\r", and so would go on after a failure.
var asUnix = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n")

func (f Flags) over(h Hook) Hook {
	h.Command, h.Container = asUnix.Replace(cmp.Or(f.Command, h.Command)), cmp.Or(f.Container, h.Container)
	if f.Timeout != nil {
		h.Timeout = *f.Timeout
	}
	if f.Together != nil {
		h.Together = *f.Together
	}
	return h
}

func read(set member.Set) (h Hook, _ error) {
	if misplaced := ownKeys(set.PodTemplate.Annotations); len(misplaced) > 0 {
		return h, fmt.Errorf("annotation %s is on the pod template; move it to the workload's own metadata", misplaced[0])
	}
	for _, key := range ownKeys(set.Annotations) {
		if err := h.set(key, set.Annotations[key]); err != nil {
			return h, fmt.Errorf("annotation %s: %w", key, err)
		}
	}
	return h, nil
}

func ownKeys(annotations map[string]string) []string {
	return sift.Only(slices.Sorted(maps.Keys(annotations)), func(key string) bool { return strings.HasPrefix(key, v1alpha1.SnapshotPrefix) })
}

// set never repeats value in an error, since the value under a misspelt key may be a hook.
func (h *Hook) set(key, value string) (err error) {
	word := strings.TrimSpace(value)
	switch key {
	case v1alpha1.HookAnnotation:
		h.Command = value
	case v1alpha1.HookContainerAnnotation:
		h.Container = word
	case v1alpha1.HookTimeoutAnnotation:
		if h.Timeout, err = text.ParseDuration(word); err != nil {
			return err
		}
		return checkTimeout(h.Timeout)
	case v1alpha1.TogetherAnnotation:
		if word != "true" && word != "false" {
			return errors.New("it must be true or false")
		}
		h.Together = word == "true"
	default:
		return errors.New("it is not known; " + text.Choices("annotations", []string{
			v1alpha1.HookAnnotation, v1alpha1.HookContainerAnnotation, v1alpha1.HookTimeoutAnnotation, v1alpha1.TogetherAnnotation,
		}))
	}
	if word == "" {
		return errors.New("it is empty")
	}
	return nil
}

func checkTimeout(timeout time.Duration) error {
	if timeout < minTimeout || timeout > maxTimeout || timeout%time.Second != 0 {
		return fmt.Errorf("it must be whole seconds from %s to %s", text.Duration(minTimeout), text.Duration(maxTimeout))
	}
	return nil
}
