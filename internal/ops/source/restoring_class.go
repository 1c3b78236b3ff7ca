package source

import (
	"context"
	"encoding/json"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// chooseRestoringClass follows chooseClass for a volume that is made from a snapshot. The provisioner restores none
// through a class that names an in-tree plugin, so the CSI driver's class with the same settings takes its place.
func (s empty) chooseRestoringClass(ctx context.Context, one *Claim) error {
	if one.Class.Provisioner == one.Driver() {
		return nil
	}
	var all storagev1.StorageClassList
	if err := s.c.List(ctx, &all); err != nil {
		return err
	}
	class, exists, err := volumes.CSIClass(one.Class, all.Items)
	if err != nil {
		return step.Refuse(reasons.Claim, "%v", err)
	}
	if !exists {
		manifest, err := json.Marshal(class)
		if err != nil {
			return err
		}
		create := advice.Command{"printf", "%s", text.Quote(string(manifest))}.Pipe(advice.Kubectl("create", "-f", "-"))
		return step.RefuseWith(create, reasons.Claim, "StorageClass %q of claim %s names an in-tree provisioner, through which Kubernetes restores no snapshot, "+
			"and driver %q has no class with the same settings; a cluster admin can create one with:", one.Class.Name, one.PVC.Name, class.Provisioner)
	}
	one.Class = class
	s.reshape(one, class.Name, one.Driver())
	return nil
}
