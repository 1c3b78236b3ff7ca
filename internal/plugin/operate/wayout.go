package operate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
)

// withWayOut adds to a refusal or a failure of sw the command that gets past it, if the planner lets one pass.
func (s Session) withWayOut(ctx context.Context, sw *v1alpha1.VolumeSwap, cause advice.Error) error {
	next := &v1alpha1.VolumeSwap{ObjectMeta: metav1.ObjectMeta{Namespace: sw.Namespace}, Spec: *sw.Spec.DeepCopy()}
	dropsData := cause.Reason == reasons.NoSnapshots && sw.Spec.From.Data().Current
	if dropsData && !sw.Spec.From.Data().ChoosesMethod() {
		cause.Message += ". Without --method snapshot, the move may copy the files instead"
		return s.inSession(cause)
	}
	if dropsData {
		data := sw.Spec.From.Data()
		next.Spec.From = v1alpha1.CustomSource{Empty: true, StorageClasses: data.StorageClasses, Sizes: data.Sizes}.Source()
	} else if cause.Reason != reasons.Budget && cause.Reason != reasons.Unsure {
		return s.inSession(cause)
	}
	trial := s.Try(ctx, next)
	if trial.Unchecked != nil && len(trial.Flags) == 0 && !dropsData {
		trial.Flags = []string{map[string]string{reasons.Budget: "--disable-eviction", reasons.Unsure: "--force"}[cause.Reason]}
	}
	again := slices.Concat(s.Words, trial.Flags)
	switch {
	case trial.Refusal != nil && dropsData:
		return &cause
	case trial.Refusal != nil:
		return fmt.Errorf("%s. No flag gets past that, since also: %s", cause.Message, trial.Why())
	case dropsData:
		// This command must ask, and keep the data that it leaves for the usual time.
		again = slices.DeleteFunc(again, func(word string) bool {
			flag, _, _ := strings.Cut(word, "=")
			return slices.Contains([]string{"--yes", "--keep-for", "--method", "--from-node", "--verify", "--bandwidth-limit"}, flag)
		})
		return advice.Errorf(s.ordinal(append(again, "--empty")...),
			"%s. %sOnly if the member can start WITHOUT its data, move it to empty volumes:", cause.Message, trial.Caveat())
	}
	return advice.Errorf(s.ordinal(again...), "%s. %sTo go on all the same:", cause.Message, trial.Caveat())
}

// inSession makes the planner's remedies reach the cluster as this command did.
func (s Session) inSession(cause advice.Error) error {
	cause.Remedies = sift.Map(cause.Remedies, func(remedy advice.Command) advice.Command { return slices.Concat(remedy, s.Kubectl()[1:]) })
	return &cause
}

// wayBack is the undo of a swap that has switched its volumes. The command is nil if it would be refused, and why says so.
func (s Session) wayBack(ctx context.Context, sw *v1alpha1.VolumeSwap, members []member.Member) (command advice.Command, why string) {
	if len(sw.Spec.Seeds) > 0 {
		return nil, "A claim that had no volume has nothing to go back to."
	}
	words := []string{"undo", "swap/" + sw.Name}
	if sw.Spec.Stop == v1alpha1.Delete {
		words = append(words, "--disable-eviction")
	}
	c, err := s.readMembers(ctx)
	var back *v1alpha1.VolumeSwap
	if err == nil {
		back, err = plan.Draft(members, c.Claims, plan.Reversal(sw, members))
	}
	if err != nil {
		return s.ordinal(words...), ""
	}
	back.Spec.Stop = v1alpha1.Delete // a budget has not counted the new pods yet, so its answer would mislead
	trial := s.Try(ctx, back)
	if trial.Refusal != nil {
		return nil, "An undo would be refused now: " + trial.Why() + "."
	}
	return s.ordinal(append(words, trial.Flags...)...), ""
}
