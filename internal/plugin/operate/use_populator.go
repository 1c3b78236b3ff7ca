package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/optin"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/population"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// PopulatorOptions are the flags of use-populator.
type PopulatorOptions struct{ Remove, Yes, DryRun bool }

// UsePopulator creates a set again, with the populator added to its claim templates or taken out of them.
func (s Session) UsePopulator(ctx context.Context, typed string, o PopulatorOptions) error {
	target := cluster.ParseTarget(typed)
	if target.Kind != cluster.SetTarget {
		return fmt.Errorf("%q is not a StatefulSet; name one as sts/NAME", typed)
	}
	set, err := lookup.Find[appsv1.StatefulSet](ctx, s.API, s.Namespace, target.Name)
	if err != nil {
		return fmt.Errorf("read StatefulSet %q: %w", target.Name, err)
	}
	if set == nil {
		return fmt.Errorf("StatefulSet %q was not found in namespace %q", target.Name, s.Namespace)
	}
	changes, err := s.populatorChanges(ctx, set, !o.Remove)
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	if len(changes) == 0 {
		s.Sayf("Nothing to do: no claim template of StatefulSet %s needs a change.", set.Name)
		return nil
	}
	if !o.Remove {
		if err := s.needController(ctx); err != nil {
			return err
		}
	}
	if _, err := s.nextSet(ctx, set.Name, changes); err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	if err := s.Confirm(describePopulatorChanges(set, changes, o), o.Yes || o.DryRun); err != nil {
		return err
	}
	if o.DryRun {
		s.Sayf("This is a dry run, so nothing was changed.")
		return nil
	}
	if err := s.updateTemplate(ctx, set.Name, changes); err != nil {
		return err
	}
	s.Sayf("Make the same change to StatefulSet %s in Git or Helm, or its next apply is refused.", set.Name)
	return s.warnOfUnboundClaims(ctx, set, changes)
}

// populatorChanges leaves out a template that the populator cannot serve, and fails if that is all of them.
func (s Session) populatorChanges(ctx context.Context, set *appsv1.StatefulSet, use bool) ([]rollout.TemplateChange, error) {
	var classes storagev1.StorageClassList
	if use {
		if err := s.API.List(ctx, &classes); err != nil {
			return nil, fmt.Errorf("list StorageClasses: %w", err)
		}
	}
	var changes []rollout.TemplateChange
	var obstacles []string
	for _, template := range lookup.Pointers(set.Spec.VolumeClaimTemplates) {
		if v1alpha1.UsesPopulator(&template.Spec) == use {
			continue
		}
		if use {
			obstacle, err := s.populatorObstacle(ctx, template, volumes.ClassOf(template, classes.Items))
			if err != nil {
				return nil, err
			}
			if obstacle != "" {
				obstacles = append(obstacles, fmt.Sprintf("claim template %q cannot use the populator, since %s", template.Name, obstacle))
				continue
			}
		}
		changes = append(changes, rollout.TemplateChange{Template: template.Name, Populator: &use})
	}
	if len(obstacles) > 0 && len(obstacles) == len(set.Spec.VolumeClaimTemplates) {
		return nil, errors.New(strings.Join(obstacles, "; "))
	}
	for _, obstacle := range obstacles {
		s.Warn(obstacle + ". It stays as it is.")
	}
	return changes, nil
}

// populatorObstacle is why the populator would leave each claim of template Pending. It is empty if it would not.
func (s Session) populatorObstacle(ctx context.Context, template *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) (string, error) {
	if obstacle := optin.CheckEligible(template, class); obstacle != nil {
		return obstacle.Error(), nil //nolint:nilerr // the obstacle is the answer
	}
	var nodes storagev1.CSINodeList
	if err := s.API.List(ctx, &nodes); err != nil {
		return "", fmt.Errorf("list CSINodes: %w", err)
	}
	known, err := lookup.Profile(ctx, s.API, class.Provisioner)
	if err != nil {
		return "", fmt.Errorf("read the profile of driver %q: %w", class.Provisioner, err)
	}
	storage := population.Storage{Class: class, Profile: known, CSINodes: lookup.Pointers(nodes.Items)}
	if obstacle := storage.Check(template); obstacle != nil {
		return obstacle.Error(), nil //nolint:nilerr // the same
	}
	return "", nil
}

func describePopulatorChanges(set *appsv1.StatefulSet, changes []rollout.TemplateChange, o PopulatorOptions) string {
	var p page.Page
	p.Prose("", fmt.Sprintf("StatefulSet %s/%s is deleted and created again. No pod restarts, and its PVCs stay as they are.",
		set.Namespace, set.Name))
	p.Section("  ", sift.Map(changes, rollout.TemplateChange.String))
	if o.Remove {
		p.Prose("", "Unless the driver is wrapped, or the namespace has the populate policy, its new PVCs then start EMPTY and in any zone.")
	} else {
		p.Prose("", "Its new PVCs then get their volumes from csi-ordinal's controller, and wait while that is down.")
	}
	if asked, _ := policy.ParseSet(set.Annotations); asked.InitialSnapshot.Named() { // the controller reports a bad annotation
		p.Prose("Warning: ", fmt.Sprintf("initial-snapshot stays %q. The new StatefulSet may start each PVC that it creates from that "+
			"snapshot once, also where the present one has used it.", asked.InitialSnapshot))
	}
	return p.String()
}

// warnOfUnboundClaims names the claims that were made from the old templates, and whose volumes are still to come.
func (s Session) warnOfUnboundClaims(ctx context.Context, set *appsv1.StatefulSet, changes []rollout.TemplateChange) error {
	var claims corev1.PersistentVolumeClaimList
	if err := s.API.List(ctx, &claims, client.InNamespace(set.Namespace)); err != nil {
		return fmt.Errorf("look for unbound PVCs of the old template: %w", err)
	}
	for _, claim := range lookup.Pointers(claims.Items) {
		slot := member.Owner(claim, []*appsv1.StatefulSet{set})
		if slot != nil && claim.Spec.VolumeName == "" && slices.ContainsFunc(changes, func(c rollout.TemplateChange) bool {
			return c.Template == slot.Template && *c.Populator != v1alpha1.UsesPopulator(&claim.Spec)
		}) {
			s.Warn(fmt.Sprintf("PVC %s has no volume yet, and was made from the old template. "+
				"For the change to apply to it, delete it and pod %s while it is still Pending.", claim.Name, slot.Name()))
		}
	}
	return nil
}
