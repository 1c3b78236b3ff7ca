package lookup

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Patch stores what change does to object, if anything. It is conditional on the version that was
// read, and so on the UID, and it leaves fields that are newer than this program alone.
func Patch(ctx context.Context, c client.Writer, object client.Object, change func()) error {
	before, _ := object.DeepCopyObject().(client.Object)
	change()
	if equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	return c.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
