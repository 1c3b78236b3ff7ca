package rewrite

import (
	"cmp"
	"context"

	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/kubeview"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/provision"
)

// checkKeep makes no volume under a keep-for that cannot be read, and none for a claim that is to get its kept one back.
func (c *creation) checkKeep(ctx context.Context) error {
	claim := c.subject.Claim
	if claim == nil {
		return nil
	}
	class := ptr.Deref(volumes.ClassName(claim), "")
	ofNamespace, namespaceErr := kubeview.AnnotationsOf(ctx, c.env.Objects.Namespaces, claim.Namespace)
	ofClass, classErr := kubeview.AnnotationsOf(ctx, c.env.Objects.Classes, class)
	if err := cmp.Or(namespaceErr, classErr); err != nil {
		return err
	}
	if _, err := policy.KeepFor(ofNamespace); err != nil {
		return provision.Refuse("namespace %q: %v", claim.Namespace, err)
	}
	if _, err := policy.KeepFor(ofClass); err != nil {
		return provision.Refuse("StorageClass %q: %v", class, err)
	}
	return c.checkNoneToReuse(ctx)
}

// reuses reads only that annotation, so that a mistake in another does not hide it from a retry.
func (c *creation) reuses() bool {
	return c.slot != nil && policy.Annotations(c.slot.Set.Annotations).True(v1alpha1.ReuseAnnotation)
}

func (c *creation) checkNoneToReuse(ctx context.Context) error {
	if !c.reuses() {
		return nil
	}
	claim := c.subject.Claim
	// The PV is read too: its note is there from before the claim went, even if the controller is behind.
	records, err := c.env.Ledger.RecordsOfClaim(ctx, claim.Namespace, claim.Name)
	for _, record := range records {
		pv, err := kubeview.Find(ctx, c.env.Objects.Volumes, "", record.Name)
		if err != nil {
			return err
		}
		if pv == nil || pv.DeletionTimestamp != nil {
			continue
		}
		// It never goes back as this call's reply: the provisioner would delete it if it is smaller than asked.
		if note, err := retention.Read(pv); err != nil {
			return provision.Refuse("%v", err)
		} else if note.Reusable() && note.Claim.Namespace == claim.Namespace && note.Claim.Name == claim.Name {
			return provision.Refuse("claim %s is to get its kept volume %s back, so no new one is made; if it stays Pending, its ReuseRefused Event says why", claim.Name, pv.Name)
		}
	}
	return err
}
