//go:build api

package stories

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// brake refuses the controller's writes in a scene once the latest swap has come to a pause. The zero value is off.
type brake struct {
	pause
	reached, on bool
}

// stops tells whether to refuse a write that comes while the swap has this status.
func (b *brake) stops(status v1alpha1.SwapStatus) bool {
	step := status.Step
	if b.step == "" {
		return false
	}
	written := slices.ContainsFunc(status.Members, func(m v1alpha1.SwapMember) bool { return m.Copy != nil && m.Copy.Written })
	b.on = b.on || (b.awaitsCopy && written)
	b.reached = b.reached || step == b.step
	if b.reached {
		b.on = b.on || b.writes == 0 || step != b.step
		b.writes--
	}
	return b.on
}

// latest is empty before the first swap. The caller holds mu.
func (r *run) latest() *v1alpha1.VolumeSwap {
	if len(r.swaps) == 0 {
		return &v1alpha1.VolumeSwap{}
	}
	return r.swaps[len(r.swaps)-1]
}

// relay applies the brake, and hears what the controller says in a swap's status.
func (r *run) relay(w stage.Write, send func() bool) bool {
	r.mu.Lock()
	refused := r.brake.stops(r.latest().Status)
	r.mu.Unlock()
	if refused {
		return false
	}
	swap := &v1alpha1.VolumeSwap{}
	if !send() || w.Resource != "volumeswaps" || w.Subresource != "status" || json.Unmarshal(w.Body, swap) != nil {
		return true
	}
	r.promises.hearSwap(swap)
	r.touch()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.swaps[slices.IndexFunc(r.swaps, func(own *v1alpha1.VolumeSwap) bool { return own.Name == w.Name })] = swap
	return true
}

// runTo lets the controller go on until the latest swap has come to this pause, has ended or is stuck.
func (r *run) runTo(at pause) {
	r.mu.Lock()
	r.brake = brake{pause: at}
	r.mu.Unlock()
	r.awaitPause()
}

func (r *run) awaitPause() {
	r.awaitQuiet(stuck, func() bool {
		status := r.latest().Status
		// A swap may wait for good for room in the quota, or for its member to be Ready.
		mayWait := r.quotaFull || status.Switched != nil
		return r.brake.on || len(r.swaps) == 0 || status.Step == v1alpha1.StepDone || (mayWait && time.Since(r.changed) > 2*rest)
	})
}

func (r *run) finishSwap() { r.runTo(pause{}) }

func (r *run) startSwap(chosen verb, keepFor v1alpha1.Duration, at pause) {
	r.finishSwap()
	r.bringBack()
	r.settle()
	r.mu.Lock()
	earlier := slices.Clone(r.swaps)
	r.mu.Unlock()
	swap := &v1alpha1.VolumeSwap{ObjectMeta: r.Meta(fmt.Sprint("swap-", len(earlier)+1)), Spec: v1alpha1.SwapSpec{
		StatefulSet: "db", Ordinals: []int32{r.ordinal}, KeepFor: keepFor, Replaces: map[string]types.UID{},
	}}
	for _, name := range r.claims {
		claim := &corev1.PersistentVolumeClaim{}
		rig.OK(r.t, client.IgnoreNotFound(r.Get(name, claim)))
		if claim.UID == "" {
			return
		}
		swap.Spec.Replaces[name] = claim.UID
	}
	switch chosen {
	case restore:
		swap.Spec.From.Snapshot = "safe"
	case move:
		swap.Spec.From.Current, swap.Spec.To = true, r.otherZone()
	case moveEmpty:
		swap.Spec.From.Empty, swap.Spec.To = true, r.otherZone()
	case copyToZone, copyToClass, shrink:
		r.askForCopy(chosen, &swap.Spec)
	case undo:
		if len(earlier) == 0 || earlier[len(earlier)-1].Status.Switched == nil {
			return
		}
		swap.Spec.From.Volumes = map[string]string{}
		for _, claim := range earlier[len(earlier)-1].Status.Claims {
			swap.Spec.From.Volumes[claim.Name] = claim.OldVolume.Name
		}
	}
	r.mu.Lock()
	r.swaps, r.brake = append(r.swaps, swap.DeepCopy()), brake{pause: at}
	r.mu.Unlock()
	r.Create(swap)
	r.awaitPause()
}

func (r *run) otherZone() *v1alpha1.Destination {
	pod := &corev1.Pod{}
	rig.OK(r.t, client.IgnoreNotFound(r.Get(r.member(), pod)))
	if pod.Spec.NodeName == r.Node("a") {
		return &v1alpha1.Destination{Zone: "b"}
	}
	return &v1alpha1.Destination{Zone: "a"}
}

func (r *run) cancelSwap(at pause) {
	r.mu.Lock()
	swap := r.latest().DeepCopy()
	r.mu.Unlock()
	if swap.Name != "" {
		r.remove(swap)
		r.runTo(at)
	}
}

// giveUp notes that the user asks for these claims to be deleted.
func (r *run) giveUp(claims ...string) {
	r.mu.Lock()
	swap, paused := r.latest(), r.brake.on
	r.mu.Unlock()
	holding := []v1alpha1.Step{v1alpha1.StepStop, v1alpha1.StepCopy, v1alpha1.StepSwitch}
	if !paused || !slices.Contains(holding, swap.Status.Step) {
		swap = nil
	}
	r.promises.giveUp(swap, claims...)
	for _, claim := range claims {
		if r.driver.Folder == byClaimName && r.takesItsFolder(claim) {
			r.promises.forfeit(claim)
		}
	}
}

// takesItsFolder tells whether deleting a claim now can have the driver delete the folder of that name, whatever the
// controller does. That is so until the controller has set a recreated claim's PV to Retain.
func (r *run) takesItsFolder(name string) bool {
	claim, pv := &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}
	rig.OK(r.t, client.IgnoreNotFound(r.Get(name, claim)))
	if claim.Spec.VolumeName == "" || claim.DeletionTimestamp != nil {
		return true // the set may be creating it again
	}
	rig.OK(r.t, client.IgnoreNotFound(r.Get(claim.Spec.VolumeName, pv)))
	return folderOf(pv) == name && pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain
}

// outcomes has a word for each swap, and one more for each copy.
func (r *run) outcomes() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []string
	for _, swap := range r.swaps {
		outcome := "unfinished"
		switch {
		case swap.Status.Switched != nil:
			outcome = "switched"
		case swap.Status.Step == v1alpha1.StepDone && len(swap.Status.Claims) == 0:
			outcome = "refused"
		case swap.Status.Step == v1alpha1.StepDone:
			outcome = "put back"
		}
		r.t.Logf("%s: %s at %s: %s", swap.Name, outcome, swap.Status.Step, swap.Outcome().Message)
		all = append(all, outcome)
		if swap.Status.Method == v1alpha1.ByCopy {
			all = append(all, "copy "+outcome)
		}
	}
	return all
}
