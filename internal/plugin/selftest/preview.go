package selftest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// preview says what the run will create.
func (r *run) preview() string {
	var p page.Page
	p.Prose("", fmt.Sprintf("Try StorageClass %s of %s.", r.class.Name, r.model.Provisioner))
	creates := []string{
		fmt.Sprintf("namespace %s, at the restricted Pod Security level", r.name),
		fmt.Sprintf("StorageClass %s, a copy of %s with the reclaim policy Retain", r.name, r.class.Name),
		fmt.Sprintf("volumes of %s to twice that size, at most 7 at a time, which your provider may charge for", &r.options.Size),
		"pods and a StatefulSet, from the image " + r.image,
	}
	var leavesOut []string
	if r.snapshotClass != nil {
		creates = append(creates, "up to 4 snapshots of class "+r.snapshotClass.Name)
	} else {
		leavesOut = append(leavesOut, "snapshots: "+r.noSnapshots)
	}
	if r.noController == "" {
		creates = append(creates, "up to 3 VolumeSwaps: a restore, a move and an undo of that StatefulSet's pod")
	} else {
		leavesOut = append(leavesOut, "restore, move and undo: "+r.noController)
	}
	p.Section("  Creates:    ", creates)
	p.Section("  Leaves out: ", leavesOut)
	p.Prose("", removal(r.class)+" It writes only to volumes that it has seen to be empty.")
	return p.String()
}

// removal says what is removed afterwards. A class can tell a file driver to keep the folder of a deleted volume.
func removal(class *storagev1.StorageClass) string {
	for _, key := range slices.Sorted(maps.Keys(class.Parameters)) {
		switch setting := key + "=" + class.Parameters[key]; strings.ToLower(setting) {
		case "ondelete=retain", "ondelete=archive", "archiveondelete=true":
			return "It removes those objects afterwards, but the class has " + setting +
				", so the driver keeps the volumes' folders. Remove the folders yourself."
		}
	}
	return "It removes all of that afterwards."
}

// A right is some verbs on one resource.
type right struct {
	group, resource, verbs string
	// inNamespace is true if the right is needed only in the run's namespace.
	inNamespace bool
}

func (r *run) neededRights() []right {
	rights := []right{
		{"", "namespaces", "create get delete", false},
		{storagev1.GroupName, "storageclasses", "create get patch delete", false},
		{"", "persistentvolumes", "get list patch delete", false},
		{"", "events", "list", false},
		{"", "serviceaccounts", "get", true},
		{"", "persistentvolumeclaims", "create get list patch delete", true},
		{"", "pods", "create get list patch delete", true},
		{"apps", "statefulsets", "create list delete", true},
		{snapshotv1.GroupName, "volumesnapshots", "create get list delete", true},
		{snapshotv1.GroupName, "volumesnapshotcontents", "list patch delete", false},
		{v1alpha1.Group, "volumeswaps", "create get list watch delete", true},
		{v1alpha1.Group, "volumerecords", "list delete", false},
	}
	return sift.Only(rights, func(needed right) bool {
		// The clean-up lists these kinds wherever they exist, so only the rights on a kind that is missing can be done without.
		_, err := r.API.RESTMapper().KindsFor(schema.GroupVersionResource{Group: needed.group, Resource: needed.resource})
		return !meta.IsNoMatchError(err)
	})
}

// checkRights keeps a run from creating what it could not remove.
func (r *run) checkRights(ctx context.Context) error {
	if err := authorizationv1.AddToScheme(r.API.Scheme()); err != nil {
		return err
	}
	var missing []string
	for _, needed := range r.neededRights() {
		var verbs []string
		for verb := range strings.FieldsSeq(needed.verbs) {
			asked := &authorizationv1.ResourceAttributes{Group: needed.group, Resource: needed.resource, Verb: verb}
			if needed.inNamespace {
				asked.Namespace = r.name
			}
			review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: asked}}
			if err := r.API.Create(ctx, review); err != nil {
				return fmt.Errorf("ask whether you may %s %s: %w", verb, needed.resource, err)
			}
			if !review.Status.Allowed {
				verbs = append(verbs, verb)
			}
		}
		if len(verbs) > 0 {
			missing = append(missing, fmt.Sprintf("%s (%s)", needed.resource, strings.Join(verbs, ", ")))
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("nothing was created, since you lack rights on %s; run selftest as a cluster administrator",
			strings.Join(missing, ", "))
	}
	return nil
}
