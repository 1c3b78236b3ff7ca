package populator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger/decision"
	"github.com/csi-ordinal/csi-ordinal/internal/model/creation"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/population"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// requestName is that of a claim's request: the record that has its decision until it is bound.
// The volume's own record has the decision from then on.
func requestName(claim types.UID) string { return "populate-" + string(claim) }

// job is one look at a claim that waits for its volume.
type job struct {
	*populator
	creation.Subject
	storage population.Storage
	// decision is as it is stored.
	decision *v1alpha1.Decision
}

func refusal(cause error) error {
	if cause == nil {
		return nil
	}
	return &decision.RefusedError{Cause: cause}
}

// populate takes a waiting claim as far as it can go now.
func (p *populator) populate(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	j := &job{populator: p, Subject: creation.Subject{Claim: claim}}
	err := j.advance(ctx)
	refused, ok := errors.AsType[*decision.RefusedError](err)
	if !ok {
		return err
	}
	p.warn(claim, reasons.CreateRefused, refused.Error())
	if j.storage.Class == nil {
		return nil // a record needs a driver
	}
	return j.editRequest(ctx, func(record *v1alpha1.VolumeRecord) {
		record.Status.State = v1alpha1.Refused
		record.Note(time.Now(), "Refused", refused.Error())
	})
}

func (j *job) advance(ctx context.Context) error {
	if reserved, err := j.awaitsReserved(ctx); reserved || err != nil {
		return err
	}
	if err := j.read(ctx); err != nil {
		return err
	}
	if err := cmp.Or(population.CheckClaim(j.Claim), j.storage.Check(j.Claim)); err != nil {
		return refusal(err)
	}
	scratch, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, j.Client, j.Claim.Namespace, pvc.PopulatingName(v1alpha1.ClaimFor(j.Claim)))
	switch {
	case err != nil:
		return err
	case scratch != nil && scratch.Labels[v1alpha1.PopulatesLabel] != string(j.Claim.UID):
		return refusal(fmt.Errorf("claim %s has the name that its scratch claim needs; delete either of the two", scratch.Name))
	case scratch != nil && scratch.DeletionTimestamp != nil:
		return nil
	case scratch != nil:
		return j.follow(ctx, scratch)
	case j.storage.BindsLate() && j.Claim.Annotations[volume.AnnSelectedNode] == "", time.Now().Before(j.memoryOf(j.Claim).notBefore):
		return nil
	}
	if err := j.decide(ctx); err != nil {
		return err
	}
	return j.createScratch(ctx)
}

// awaitsReserved tells whether a PV is set aside for the claim: by a swap, by reuse, by an admin, or by the populator itself.
// Kubernetes would bind either of two such PVs.
func (j *job) awaitsReserved(ctx context.Context) (_ bool, err error) {
	if j.storage.PVs, err = j.volumes(ctx); err != nil {
		return false, err
	}
	pv := sift.First(j.storage.PVs, func(pv *corev1.PersistentVolume) bool { return population.Reserved(pv, j.Claim) })
	if pv == nil {
		return false, nil
	}
	if misfit := retention.CheckFits(pv, j.Claim); misfit != nil {
		j.warn(j.Claim, reasons.CreateRefused, fmt.Sprintf("it gets no new volume while a PV is reserved for it, and %v; "+
			"create the claim again so that it fits, or point that PV's claimRef elsewhere", misfit))
	}
	return true, nil
}

// read takes the class and the sets live, since an annotation that was set just before the claim was created must count.
func (j *job) read(ctx context.Context) (err error) {
	name := volume.GetPersistentVolumeClaimClass(j.Claim)
	if name == "" {
		return refusal(errors.New("it has no StorageClass; create it again with one, or mark a StorageClass as the default"))
	}
	s := &j.storage
	if len(rest.IsValidPathSegmentName(name)) == 0 { // the older annotation can hold any text
		if s.Class, err = lookup.Find[storagev1.StorageClass](ctx, j.Client, "", name); err != nil {
			return err
		}
	}
	if s.Class == nil {
		return refusal(fmt.Errorf("StorageClass %q does not exist; create it, or create the claim again with another", name))
	}
	var sets appsv1.StatefulSetList
	if err := j.Client.List(ctx, &sets, client.InNamespace(j.Claim.Namespace)); err != nil {
		return err
	}
	j.Slots = member.Match(j.Claim, lookup.Pointers(sets.Items))
	declared, declaredErr := lookup.Find[storagev1.CSIDriver](ctx, j.Cache, "", s.Driver())
	s.Declared = declared != nil
	var profileErr, nodesErr, csiNodesErr error
	s.Profile, profileErr = lookup.Profile(ctx, j.Cache, s.Driver())
	s.Nodes, nodesErr = j.nodes(ctx)
	s.CSINodes, csiNodesErr = j.csiNodes(ctx)
	return cmp.Or(declaredErr, profileErr, nodesErr, csiNodesErr)
}

// editRequest creates the claim's request if there is none, and changes it.
func (j *job) editRequest(ctx context.Context, change func(*v1alpha1.VolumeRecord)) error {
	_, err := j.Ledger.EditRecord(ctx, requestName(j.Claim.UID), func(record *v1alpha1.VolumeRecord) error {
		if slot := j.Slot(); slot != nil && (record.Spec.Member == nil || record.Spec.Decision == nil) {
			record.Spec.Member = slot.Stored()
		}
		if record.Status.State == "" {
			metav1.SetMetaDataLabel(&record.ObjectMeta, v1alpha1.PopulatesLabel, string(j.Claim.UID))
			record.Spec.Driver, record.Spec.Claim, record.Status.State = j.storage.Driver(), new(v1alpha1.ClaimFor(j.Claim)), v1alpha1.Creating
			record.Note(time.Now(), "Requested", fmt.Sprintf("for claim %s/%s, from the populator", j.Claim.Namespace, j.Claim.Name))
		}
		change(record)
		return nil
	})
	return err
}

// decide stores the decision, or checks that the stored one still holds.
func (j *job) decide(ctx context.Context) error {
	if err := j.editRequest(ctx, func(*v1alpha1.VolumeRecord) {}); err != nil {
		return err
	}
	outcome, err := j.maker.Make(ctx, requestName(j.Claim.UID), j, creation.Facts{
		Subject: j.Subject, Request: j.storage.Request(j.Claim),
		Driver: j.storage.Driver(), ZoneKey: j.ZoneKey, DefaultMode: policy.Enforce, Uncounted: true,
	})
	if err != nil {
		return err
	}
	j.decision = outcome.Record.Spec.Decision
	_, noNode := j.storage.Node(j.Subject, j.decision.Placement, j.ZoneKey, 0)
	for _, notice := range outcome.Notices {
		if notice.Warns() {
			j.warn(j.Claim, notice.Reason, notice.Message)
		} else if notice.Reason != reasons.Placed || noNode == nil {
			j.Events.Event(j.Claim, corev1.EventTypeNormal, string(notice.Reason), notice.Message)
		}
	}
	if outcome.Record.Status.State == v1alpha1.Refused {
		return j.editRequest(ctx, func(record *v1alpha1.VolumeRecord) { record.Status.State = v1alpha1.Creating })
	}
	return nil
}

// forgetPlacement has the placement decided again. The source stays.
func (j *job) forgetPlacement(ctx context.Context) error {
	return j.editRequest(ctx, func(record *v1alpha1.VolumeRecord) {
		if record.Spec.Decision != nil {
			record.Spec.Decision.Placement = nil
		}
	})
}

// HasTopology implements [decision.Driver].
func (j *job) HasTopology(context.Context) (bool, error) { return j.storage.HasTopology(), nil }

// HasSnapshots implements [decision.Driver]. The provisioner checks that for the scratch claim, and that the driver used the snapshot.
func (j *job) HasSnapshots(context.Context) (bool, error) { return true, nil }
