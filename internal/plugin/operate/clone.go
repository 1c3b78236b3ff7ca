package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/capture"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// CloneOptions are the flags of clone. ToNamespace and As are empty for the original's.
type CloneOptions struct {
	SwapOptions
	From, ToNamespace, As, Zone string
	Classes                     []string
}

// Clone makes the claims for a copy of the workload that target names.
func (s Session) Clone(ctx context.Context, target string, o CloneOptions) error {
	c, err := s.begin(ctx, o.SwapOptions)
	if err != nil {
		return err
	}
	originals, err := c.ResolveMembers(target)
	if err != nil {
		return err
	}
	p, err := s.proposeClone(ctx, originals, o)
	if err != nil {
		return err
	}
	into := &cluster.Cluster{Namespace: p.members[0].Set.Namespace}
	if err := s.checkNoClaims(ctx, into, p.members); err != nil {
		return err
	}
	sw, err := p.draft(into, o.SwapOptions)
	if err != nil {
		return err
	}
	sw.Spec.CloneOf = &v1alpha1.CloneEnd{Namespace: s.Namespace, Name: originals[0].Set.Name}
	planned, err := s.check(ctx, sw, o.SwapOptions)
	if err != nil {
		return err
	}
	if err := s.createConsent(ctx, sw, client.DryRunAll); err != nil && (!o.DryRun || !apierrors.IsForbidden(err)) {
		return err
	}
	view := p.preview(into, planned, o.SwapOptions)
	view.stops, view.keeps = []string{"nothing"}, nil
	if err := s.agree(view, o.SwapOptions); err != nil {
		return err
	}
	if !o.DryRun {
		return s.runClone(ctx, sw, o.SwapOptions)
	}
	if sw.Borrows() {
		err = s.print(sw.Consent(), o.SwapOptions)
	}
	return errors.Join(err, s.print(sw, o.SwapOptions))
}

// proposeClone settles on each claim's VolumeSnapshot, which is what the consent to a clone names.
func (s Session) proposeClone(ctx context.Context, originals []member.Member, o CloneOptions) (p proposal, err error) {
	original := originals[0].Set
	set := original.CopyAs(cmp.Or(o.ToNamespace, s.Namespace), cmp.Or(o.As, original.Name))
	if err := checkCopy(original, set); err != nil {
		return p, err
	}
	p = proposal{verb: "clone", contents: map[string]string{}, warnings: cautionsOfClone(original)}
	p.members = sift.Map(originals, func(m member.Member) member.Member { return member.Member{Set: set, Ordinal: m.Ordinal} })
	p.title = fmt.Sprintf("Clone %s of namespace %s from snapshot %s, as %s", original.Title(), s.Namespace, o.From, set.Title())
	if o.Zone != "" {
		p.to = &v1alpha1.Destination{Zone: o.Zone}
	}
	shelf, err := capture.List(ctx, s.API, s.Namespace)
	if err != nil {
		return p, err
	}
	data, slots := v1alpha1.CustomSource{VolumeSnapshots: map[string]string{}}, member.SlotsOf(p.members)
	for i, from := range member.SlotsOf(originals) {
		v, err := snapshots.Shelf(shelf).Part(o.From, from)
		if err != nil {
			return p, err
		}
		data.VolumeSnapshots[slots[i].Claim()] = v.Name
		p.describeSnapshot(slots[i], v)
	}
	err = reshape(&data, p.members, o.Classes, nil)
	p.from = data.Source()
	return p, err
}

func checkCopy(original, other member.Set) error {
	validate := validation.IsDNS1123Subdomain
	if other.Kind == "" {
		validate = validation.IsDNS1123Label // it is a part of each pod's host name
	}
	switch {
	case original.Kind == v1alpha1.PodWorkload:
		return fmt.Errorf("nothing says what the claims of a copy of pod %s are called; clone each of them as pvc/NAME", original.Name)
	case other.Is(original):
		return errors.New("the copy would have the original's own name and namespace; choose another with --to-namespace or --as")
	case len(validation.IsDNS1123Label(other.Namespace)) > 0:
		return fmt.Errorf("--to-namespace %q is not the name of a namespace", other.Namespace)
	case other.Name != original.Name && len(validate(other.Name)) > 0:
		return fmt.Errorf("--as %q: %s", other.Name, validate(other.Name)[0])
	}
	return nil
}

func cautionsOfClone(original member.Set) []string {
	cautions := []string{"a cloned member has the identity, the peers' addresses and the credentials that are in the data, " +
		"so it may try to join the original, or act as it. Keep the copy away from the original, as with a NetworkPolicy, before you apply it."}
	if original.Kind != "" {
		return append(cautions, "the new PVCs belong to no tool. Helm installs over them only with --take-ownership.")
	}
	if others := original.MountedByName(); len(others) > 0 {
		cautions = append(cautions, "the claims that the set mounts by name are not cloned: "+text.List(others)+". Clone each as pvc/NAME.")
	}
	return cautions
}

// checkNoClaims spares the user the controller's refusal. It also holds for a user who cannot run the other checks.
func (s Session) checkNoClaims(ctx context.Context, into *cluster.Cluster, members []member.Member) error {
	into.Read(ctx, s.API, cluster.Claims)
	if err := into.Err(cluster.Claims); err != nil {
		return fmt.Errorf("nothing was changed: a clone needs rights in both namespaces: %w", err)
	}
	taken := sift.Only(sift.Map(member.SlotsOf(members), member.Slot.Claim), func(name string) bool { return sift.Named(into.Claims, name) != nil })
	if len(taken) > 0 {
		return fmt.Errorf("nothing was changed: a clone never replaces a claim, and %s already has %s; "+
			"choose another name with --as, or delete those claims. Scale their workload to zero first, or it creates them again, empty",
			into.Scope(), text.List(taken))
	}
	return nil
}

// createConsent has nothing to do for a clone within one namespace.
func (s Session) createConsent(ctx context.Context, sw *v1alpha1.VolumeSwap, options ...client.CreateOption) error {
	if !sw.Borrows() {
		return nil
	}
	if err := s.API.Create(ctx, sw.Consent(), options...); err != nil {
		return fmt.Errorf("nothing was changed: a clone needs the right to create swaps in both namespaces: %w", err)
	}
	return nil
}

// runClone leaves a consent whose clone could not be created. That ends by itself within a minute.
func (s Session) runClone(ctx context.Context, sw *v1alpha1.VolumeSwap, o SwapOptions) error {
	waiting, stop := detachable(ctx, o.Timeout)
	defer stop()
	if err := s.createConsent(ctx, sw); err != nil {
		return err
	}
	if err := s.API.Create(ctx, sw); err != nil {
		return fmt.Errorf("create swap/%s: %w", sw.Name, err)
	}
	there := Session{new(*s.Session)}
	there.Namespace = sw.Namespace
	there.sayCreated(sw, o)
	if !o.Wait {
		return errors.Join(s.awaitSeedsBarred(waiting, sw), s.print(sw, o))
	}
	gone, err := there.follow(waiting, sw)
	for _, warning := range sw.Status.Warnings {
		s.Warn(warning)
	}
	switch {
	case err != nil:
	case sw.Status.Switched != nil:
		s.Sayf("Done: namespace %s has the bound claims %s. Apply the copy of the workload there.", sw.Namespace, strings.Join(sw.Spec.Seeds, ", "))
	case gone:
		err = fmt.Errorf("swap/%s was deleted, which cancels it", sw.Name)
	default:
		err = s.withWayOut(ctx, sw, failureOf(sw))
	}
	return errors.Join(err, s.print(sw, o))
}
