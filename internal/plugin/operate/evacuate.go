package operate

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// EvacuateOptions are the flags of evacuate. Zone or Node is the place to leave.
type EvacuateOptions struct {
	MoveOptions
	AllNamespaces bool
	Parallel      int32
}

func (o EvacuateOptions) place() v1alpha1.Destination {
	return v1alpha1.Destination{Zone: o.Zone, Node: o.Node}
}

// An evacuation is the plan for one place.
type evacuation struct {
	// place and scope are as in "zone a" and "all namespaces".
	place, scope    string
	nodes           []*corev1.Node
	moving, staying []*evacuee
}

// Evacuate moves everything whose volumes tie it to a node or a zone. It fails if anything is left there.
func (s Session) Evacuate(ctx context.Context, o EvacuateOptions) error {
	if o.Printer != nil {
		s.Prose = s.ErrOut
	}
	e, err := s.planEvacuation(ctx, o)
	if err != nil {
		return err
	}
	rollouts := e.batch(o.Parallel)
	if len(rollouts) == 0 {
		fmt.Fprint(s.Prose, e.describe(o))
		return s.concludeEvacuation(e, o)
	}
	if err := s.mayCreate(ctx, rollouts[0], o.SwapOptions); err != nil {
		return err
	}
	if err := s.Confirm(e.describe(o), o.Yes || o.DryRun); err != nil {
		return err
	}
	if o.DryRun {
		s.Sayf("This is a dry run, so nothing was changed.")
		return s.printRollouts(o.SwapOptions, rollouts...)
	}
	waiting, stop := detachable(ctx, o.Timeout)
	defer stop()
	batch := "batch/" + rollouts[0].Spec.Batch.Name
	for _, one := range e.moving {
		if err := s.API.Create(ctx, one.checked.VolumeRollout); err != nil {
			one.stays = fmt.Errorf("create its rollout: %w", err)
		}
	}
	rollouts = sift.Only(rollouts, func(r *v1alpha1.VolumeRollout) bool { return r.UID != "" })
	if len(rollouts) > 0 {
		s.Suggest(s.ordinal("pause", batch),
			"Created the rollouts of %s. Ctrl-C only stops the waiting. To cancel them, use cancel. To pause them:", batch)
		if o.Wait {
			err = s.followRollouts(waiting, rollouts...)
		}
	}
	if err == nil {
		err = s.concludeEvacuation(e, o)
	}
	return errors.Join(err, s.printRollouts(o.SwapOptions, rollouts...))
}

func (s Session) planEvacuation(ctx context.Context, o EvacuateOptions) (*evacuation, error) {
	data, err := o.source()
	if err != nil {
		return nil, err
	}
	if o.Parallel < 1 {
		return nil, errors.New("--parallel must be at least 1")
	}
	if err := s.needController(ctx); err != nil {
		return nil, err
	}
	e, namespace := &evacuation{place: plan.DescribePlace(o.place()), scope: "namespace " + s.Namespace}, s.Namespace
	if o.AllNamespaces {
		e.scope, namespace = "all namespaces", ""
	}
	var all []*evacuee
	if all, e.nodes, err = s.findEvacuees(ctx, namespace, o.place()); err != nil {
		return nil, err
	}
	for _, one := range s.checkEvacuees(ctx, all, data.Source(), o) {
		if one.stays == nil {
			e.moving = append(e.moving, one)
		} else {
			e.staying = append(e.staying, one)
		}
	}
	return e, nil
}

// batch puts the rollouts in one queue, which the controller works through whether the plugin waits or not.
func (e *evacuation) batch(parallel int32) (rollouts []*v1alpha1.VolumeRollout) {
	name, position := "evacuate-"+rand.String(8), int32(0)
	for _, one := range e.moving {
		r := one.checked.VolumeRollout
		r.Labels = map[string]string{v1alpha1.BatchLabel: name}
		r.Spec.Batch = &v1alpha1.Batch{Name: name, Parallel: parallel, Position: position, Owner: one.owner}
		rollouts, position = append(rollouts, r), position+1
	}
	return rollouts
}

func (e *evacuation) describe(o EvacuateOptions) string {
	var p page.Page
	var moves, warnings []string
	for _, one := range e.moving {
		moves, warnings = append(moves, one.name), append(warnings, one.checked.warnings()...)
		moves = append(moves, sift.Map(one.checked.turns(), func(turn string) string { return "  " + turn })...)
	}
	if len(moves) > 0 {
		p.Prose("",
			fmt.Sprintf("Evacuate %s, in %s. Workloads that move at once: %d, each one member at a time.", e.place, e.scope, o.Parallel))
		p.Section("  Moves: ", moves)
		describeSwaps(&p, o.SwapOptions)
	}
	p.Section("  Cannot move: ", sift.Map(e.staying, func(one *evacuee) string { return one.name + ": " + one.stays.Error() }))
	for _, warning := range sift.Unique(warnings) {
		p.Prose("Warning: ", warning)
	}
	return p.String()
}

func (s Session) concludeEvacuation(e *evacuation, o EvacuateOptions) error {
	left := sift.Map(e.staying, func(one *evacuee) string { return one.name })
	for _, one := range e.moving {
		if r := one.checked.VolumeRollout; one.stays == nil && o.Wait && r.Outcome().Status != metav1.ConditionTrue {
			one.stays = errors.New(failureText(r))
		}
		if one.stays != nil {
			s.Sayf("%s: %v", one.name, one.stays)
			left = append(left, one.name)
		}
	}
	switch {
	case len(left) > 0 && o.DryRun:
	case len(left) > 0:
		return fmt.Errorf("still tied to %s, for the reasons above: %s. Mend those, and run this again", e.place, text.List(left))
	case len(e.moving) > 0 && !o.Wait:
	case len(e.nodes) == 0 || !o.AllNamespaces:
		s.Sayf("No volume ties a workload of %s to %s.", e.scope, e.place)
	default:
		names := sift.Map(e.nodes, func(node *corev1.Node) string { return node.Name })
		s.Suggest(s.Kubectl(append([]string{"drain", "--ignore-daemonsets"}, names...)...),
			"No volume ties a workload to %s. To move its other pods:", e.place)
	}
	return nil
}
