package operate

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
)

// SnapshotOptions are the flags of snapshot.
type SnapshotOptions struct {
	Name, Class string
	// Retain is zero if nothing is to be deleted.
	Retain    int
	AllowSkew bool
	// DriverErrorWait is how long a driver's refusal must last to count as final.
	DriverErrorWait time.Duration
}

// Snapshot takes one VolumeSnapshot of each of target's claims, and returns when all are ready.
// If one fails, all are deleted, so that no snapshot passes for whole that is not.
func (s *Session) Snapshot(ctx context.Context, target string, o SnapshotOptions) error {
	if err := validName(o.Name); err != nil {
		return err
	}
	inv, err := s.inventory(ctx)
	if err != nil {
		return err
	}
	members, err := inv.resolve(target)
	if err != nil {
		return err
	}
	set := members[0].Set
	kind, _ := splitTarget(target)
	if target = members[0].Name(); slices.Contains(setKinds, kind) {
		target = "sts/" + set.Name
	}
	parts, err := s.draftParts(ctx, inv, members, o)
	if err != nil {
		return err
	}
	name, err := s.freeName(ctx, set.Name, o.Name)
	if err != nil {
		return err
	}
	for _, v := range parts {
		v.Name = *v.Spec.Source.PersistentVolumeClaimName + "-" + name
		v.Labels[v1alpha1.SnapshotLabel] = name
		if o.Name == "" || o.Retain > 0 {
			v.Annotations[v1alpha1.SeriesAnnotation] = target
		}
	}
	of := series{set: set, target: target, retain: o.Retain}
	if err := s.makeRoom(ctx, of, parts); err != nil {
		return err
	}
	if err := (attempt{Session: s, set: set.Name, name: name, parts: parts, patience: o.DriverErrorWait}).take(ctx); err != nil {
		return err
	}
	s.say(fmt.Sprintf("Snapshot %s of %s is ready. To restore it:", name, target))
	s.suggest(s.ordinal("restore", target, "--from", name))
	if o.Retain == 0 {
		return nil
	}
	return s.retain(ctx, of, name)
}

func validName(name string) error {
	switch {
	case name == "":
		return nil
	case !policy.InitialSnapshot(name).Named():
		return fmt.Errorf("--name %s is a word that stands for the newest snapshot; choose another", name)
	case len(validation.IsDNS1123Subdomain(name)) > 0 || len(validation.IsValidLabelValue(name)) > 0:
		return fmt.Errorf("--name %q must be at most 63 lower-case letters, digits, dashes and dots, and start and end with a letter or digit", name)
	}
	return nil
}

// freeName returns wanted unless the set has a snapshot of that name. With none wanted, it makes one from the time.
func (s *Session) freeName(ctx context.Context, set, wanted string) (string, error) {
	shelf, err := s.shelf(ctx)
	if err != nil {
		return "", err
	}
	all := namedOf(shelf, set)
	used := func(name string) bool { return slices.ContainsFunc(all, func(n named) bool { return n.name == name }) }
	if used(wanted) {
		return "", fmt.Errorf("set %s already has a snapshot %q; choose another name, or delete it with: %s",
			set, wanted, s.kubectl("delete", "volumesnapshots", "-l", selector(set, wanted)))
	}
	for at := time.Now().UTC(); wanted == "" || used(wanted); at = at.Add(time.Second) {
		wanted = at.Format("20060102-150405")
	}
	return wanted, nil
}

// draftParts makes every check that can refuse the snapshot. The parts have no names yet.
func (s *Session) draftParts(ctx context.Context, inv *inventory, members []member.Member, o SnapshotOptions) ([]*part, error) {
	var ordinals []string
	for _, m := range members {
		ordinals = append(ordinals, strconv.Itoa(int(m.Ordinal)))
	}
	var parts []*part
	var unchecked error
	for _, slot := range slotsOf(members...) {
		claim, err := inv.claim(slot)
		if err != nil {
			return nil, err
		}
		if claim.DeletionTimestamp != nil {
			return nil, fmt.Errorf("claim %s is being deleted, so Kubernetes will not snapshot it; do not restart its pod, and see how to save its data with: %s",
				claim.Name, s.ordinal("explain", slot.Name()))
		}
		v := &snapshotv1.VolumeSnapshot{ObjectMeta: metav1.ObjectMeta{
			Namespace:   s.Namespace,
			Labels:      map[string]string{v1alpha1.SetLabel: slot.Set.Name, v1alpha1.TemplateLabel: slot.Template, v1alpha1.OrdinalLabel: strconv.Itoa(int(slot.Ordinal))},
			Annotations: map[string]string{v1alpha1.OrdinalsAnnotation: strings.Join(ordinals, ",")},
		}}
		v.Spec.Source.PersistentVolumeClaimName = &claim.Name
		if o.Class != "" {
			v.Spec.VolumeSnapshotClassName = new(o.Class)
		}
		p := &part{VolumeSnapshot: v, claim: claim, driver: claim.Annotations[storagehelpers.AnnStorageProvisioner]}
		if err := s.readSource(ctx, p, o.Class); apierrors.IsForbidden(err) {
			unchecked = err
		} else if err != nil {
			return nil, err
		}
		switch skewed, err := s.skewed(ctx, slot.Member); {
		case err != nil:
			return nil, err
		case skewed && !o.AllowSkew:
			return nil, fmt.Errorf("member %s is running and has several claims, which are not captured at one instant; "+
				"stop it first, or if it can recover from that, add --allow-skew", slot.Name())
		case skewed:
			v.Annotations[v1alpha1.SkewAnnotation] = "true"
		}
		parts = append(parts, p)
	}
	if unchecked != nil {
		s.warn("could not check the snapshot class, so Kubernetes will: " + unchecked.Error())
	}
	return parts, nil
}

// readSource fills in p's volume, its driver and its snapshot class, as far as the user may read them.
func (s *Session) readSource(ctx context.Context, p *part, wantedClass string) error {
	claim := p.claim
	unbound := fmt.Errorf("claim %q is not bound, so it has nothing to snapshot; name only members whose claims are", claim.Name)
	if claim.Spec.VolumeName == "" {
		return unbound
	}
	var pv corev1.PersistentVolume
	if err := s.api.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, &pv); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("read PV %q: %w", claim.Spec.VolumeName, err)
	}
	if !volumes.Bound(claim, &pv) {
		return unbound
	}
	if source := pv.Spec.CSI; source != nil {
		p.driver, p.Annotations[v1alpha1.SourceVolumeAnnotation] = source.Driver, source.VolumeHandle
	}
	class, err := source.SnapshotClass(ctx, s.api, &pv, wantedClass)
	if err == nil {
		p.Spec.VolumeSnapshotClassName = &class
	}
	return err
}

// skewed tells whether m may write to one claim between the snapshots of two.
func (s *Session) skewed(ctx context.Context, m member.Member) (bool, error) {
	if len(m.Set.ClaimTemplates) == 1 {
		return false, nil
	}
	var pod corev1.Pod
	if err := s.api.Get(ctx, s.key(m.Name()), &pod); client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("read pod %q: %w", m.Name(), err)
	}
	return pod.Spec.NodeName != "" && !lifecycle.PodEnded(&pod), nil
}
