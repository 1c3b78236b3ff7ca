package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/imported"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// SwapOptions are the flags that restore, move and undo share.
type SwapOptions struct {
	Yes, DryRun, Wait, DisableEviction, Force bool
	// Printer is nil unless the swap itself is to be printed.
	Printer printers.ResourcePrinter
	// Timeout is zero for no limit.
	Timeout           time.Duration
	Deadline, KeepFor time.Duration
	// PrepareDeadline is zero if Deadline is to bound Prepare too. PrepareDeadlineGiven is false for its default.
	PrepareDeadline      time.Duration
	PrepareDeadlineGiven bool
}

// A proposal is a swap that a verb wants, with what only the verb can say of it.
type proposal struct {
	verb    string
	members []member.Member
	from    v1alpha1.SwapSource
	to      *v1alpha1.Destination

	title string
	// contents says, by claim, what its new volume holds.
	contents map[string]string
	warnings []string
	// imports are the snapshots that have to be imported before the swap is created.
	imports imported.Imports
}

// begin is the start of every verb that makes a swap.
func (s Session) begin(ctx context.Context, o SwapOptions) (*cluster.Cluster, error) {
	if o.Printer != nil {
		s.Prose = s.ErrOut
	}
	if err := s.needController(ctx); err != nil {
		return nil, err
	}
	return s.readMembers(ctx)
}

// run checks the proposal, shows it, asks, creates the swap and follows it.
func (s Session) run(ctx context.Context, c *cluster.Cluster, p proposal, o SwapOptions) error {
	sw, err := p.draft(c, o)
	if err != nil {
		return err
	}
	plan, err := s.foreseeing(p.imports).check(ctx, sw, o)
	if err != nil {
		return err
	}
	p.warnings = slices.Concat(cautionOfSeeds(sw, p.members), p.warnings, cautionOfShrink(c, p.from), s.cautionOfRollout(ctx, sw))
	if err := s.agree(p.preview(c, plan, o), o); err != nil {
		return err
	}
	if o.DryRun {
		return errors.Join(s.printImports(p.imports, o), s.print(sw, o))
	}
	waiting, stop := detachable(ctx, o.Timeout)
	defer stop()
	if err := s.makeImports(waiting, p.imports); err != nil {
		return err
	}
	if err := s.API.Create(ctx, sw); err != nil {
		return fmt.Errorf("create swap/%s: %w", sw.Name, err)
	}
	s.sayCreated(sw, o)
	if !o.Wait {
		return errors.Join(s.awaitSeedsBarred(waiting, sw), s.print(sw, o))
	}
	gone, err := s.follow(waiting, sw)
	if plan != nil && sw.Status.Method == v1alpha1.ByCopy && plan.Method != v1alpha1.ByCopy {
		s.Sayf("The move went by copy after all, since %s.", text.Safe(sw.Status.MethodReason))
	}
	for _, warning := range sw.Status.Warnings {
		s.Warn(warning)
	}
	if err == nil {
		err = s.conclude(ctx, sw, gone, p.members)
	}
	if sw.Status.Switched != nil {
		s.sayDefinitionChanges(ctx, sw.Spec, c.Claims)
	}
	return errors.Join(err, s.print(sw, o))
}

func (s Session) sayCreated(sw *v1alpha1.VolumeSwap, o SwapOptions) {
	s.Suggest(s.ordinal("undo", "swap/"+sw.Name), "Created swap/%s. Ctrl-C only stops the waiting. To cancel it:", sw.Name)
	if !o.Wait {
		s.Suggest(s.watchCommand(sw), "To follow it:")
	}
}

func (p proposal) draft(c *cluster.Cluster, o SwapOptions) (*v1alpha1.VolumeSwap, error) {
	sw, err := plan.Draft(p.members, c.Claims, p.from)
	if err != nil {
		return nil, err
	}
	subject := sw.Spec.StatefulSet
	if len(p.members) == 1 {
		subject = strings.ReplaceAll(p.members[0].Name(), "/", "-")
	}
	// Not generateName, which kubectl apply would refuse in the output of a dry run.
	sw.Name = strings.Join([]string{strings.TrimRight(fmt.Sprintf("%.200s", subject), ".-"), p.verb, rand.String(5)}, "-")
	stored := func(d time.Duration) v1alpha1.Duration { return v1alpha1.Duration(text.GoDuration(d)) }
	sw.Spec.To, sw.Spec.Force, sw.Spec.KeepFor, sw.Spec.Deadline = p.to, o.Force, stored(o.KeepFor), stored(o.Deadline)
	if o.PrepareDeadline > 0 {
		sw.Spec.PrepareDeadline = stored(o.PrepareDeadline)
	}
	if o.DisableEviction {
		sw.Spec.Stop = v1alpha1.Delete
	}
	return sw, nil
}

// check finds what it can before the question. The plan is nil if the checks are left to the controller.
func (s Session) check(ctx context.Context, sw *v1alpha1.VolumeSwap, o SwapOptions) (*plan.Plan, error) {
	planned, unchecked := plan.Check(ctx, s.API, sw.DeepCopy())
	if refused, is := errors.AsType[*step.RefusedError](unchecked); is {
		refused.Message = "nothing was changed: " + refused.Message
		return nil, s.withWayOut(ctx, sw, *refused)
	}
	if err := s.tryCreate(ctx, sw, o); err != nil {
		return nil, err
	}
	if unchecked != nil {
		planned = nil
		s.Warn("could not check the swap from here, so the controller will, before it stops anything: " + unchecked.Error())
	}
	return planned, nil
}

// tryCreate asks the API server whether it would store sw, and store it whole.
func (s Session) tryCreate(ctx context.Context, sw *v1alpha1.VolumeSwap, o SwapOptions) error {
	stored := sw.DeepCopy()
	err := s.API.Create(ctx, stored, client.DryRunAll, client.FieldValidation(metav1.FieldValidationIgnore))
	switch {
	case sw.Spec.Workload != nil && apierrors.IsInvalid(err) && strings.Contains(err.Error(), "spec.statefulSet: Required"):
		return errors.New("nothing was changed: " + olderCRD + ", and knows only the members of a StatefulSet; upgrade csi-ordinal")
	case len(sw.Spec.Seeds) > 0 && ((err == nil && len(stored.Spec.Seeds) == 0) || (apierrors.IsInvalid(err) && strings.Contains(err.Error(), "spec.replaces: Required"))):
		return errors.New("nothing was changed: " + olderCRD + ", and knows only claims that have a volume; upgrade csi-ordinal")
	case sw.Spec.CloneOf != nil && err == nil && stored.Spec.CloneOf == nil:
		return errors.New("nothing was changed: " + olderCRD + ", and knows no clones; upgrade csi-ordinal")
	case sw.Spec.From.Custom != nil && apierrors.IsInvalid(err) && strings.Contains(err.Error(), "spec.from: "): // the CRD has dropped the source
		return fmt.Errorf(olderCRDRefusal, "--class, --size, --method or any other choice for a copy")
	case o.DryRun && apierrors.IsForbidden(err):
		return nil // somebody who may only read can still see what a swap would do
	case err != nil:
		return fmt.Errorf("create a swap: %w", err)
	}
	return s.fitToCRD(sw, stored, o)
}

const (
	olderCRD        = "the cluster's VolumeSwap CRD is older than this plugin"
	olderCRDRefusal = "nothing was changed: " + olderCRD + ", and does not know %s; leave that flag out, or upgrade csi-ordinal"
)

// fitToCRD is for an older CRD, which drops the fields that it does not know. stored is sw as the API server would store it.
// A flag that the user gave is never dropped.
func (s Session) fitToCRD(sw, stored *v1alpha1.VolumeSwap, o SwapOptions) error {
	switch {
	case sw.Spec.Force && !stored.Spec.Force:
		return fmt.Errorf(olderCRDRefusal, "--force")
	case sw.Spec.PrepareDeadline == stored.Spec.PrepareDeadline:
		return nil
	case o.PrepareDeadlineGiven:
		return fmt.Errorf(olderCRDRefusal, "--prepare-deadline")
	}
	sw.Spec.PrepareDeadline = ""
	s.Warn(fmt.Sprintf("%s, so the deadline of %s also bounds Prepare. Raise --deadline if a first snapshot may take longer.", olderCRD, sw.Spec.Deadline))
	return nil
}

func (s Session) print(sw *v1alpha1.VolumeSwap, o SwapOptions) error {
	if o.Printer == nil {
		return nil
	}
	sw = sw.DeepCopy()
	sw.ManagedFields = nil
	sw.APIVersion, sw.Kind = v1alpha1.GroupVersion.String(), "VolumeSwap"
	return o.Printer.PrintObj(sw, s.Out)
}
