package inspect

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// A suggestion is a restore, a move or an undo that a finding would like to offer.
type suggestion struct {
	members []member.Member
	from    v1alpha1.SwapSource
	// words are the verb and its arguments.
	words []string
}

// offerSwap offers a swap only if the verb's own checks let it pass. Otherwise it gives their refusal as evidence.
func (e explainer) offerSwap(f *finding, kind fixKind, description string, wanted suggestion) {
	typed := strings.Join(wanted.words, " ")
	swap, err := plan.Draft(wanted.members, e.Claims, wanted.from)
	if err != nil {
		f.saw("%s would be refused now: %v.", typed, err)
		return
	}
	trial := e.trySwap(swap)
	switch {
	case trial.Refusal != nil:
		f.saw("%s would be refused now: %s.", typed, trial.Why())
		return
	case e.Lacks(cluster.Swaps):
		description += " This needs the controller, which kubectl ordinal manifests prints."
	case trial.Unchecked != nil:
		description += " Not all of its checks could be run from here."
	}
	if len(trial.Flags) > 0 {
		kind = option
	}
	run := e.kubectl(slices.Concat([]string{"ordinal"}, wanted.words, trial.Flags)...)
	f.offer(kind, strings.TrimSpace(description+" "+trial.Caveat()), run)
}

// create is the command that creates object, with its manifest on the same line.
func (e explainer) create(object client.Object) advice.Command {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // every field of an API type converts
	delete(fields, "status")
	manifest, _ := json.Marshal(fields)
	return advice.Command{"printf", "%s", text.Quote(string(manifest))}.Pipe(e.session.Kubectl("create", "-f", "-"))
}
