package lookup

import (
	"context"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// Profile is what applies to driver. An annotation that cannot be read gives the safe values, and check reports it.
// A migrated volume plugin has the profile of its CSI driver.
func Profile(ctx context.Context, reader client.Reader, driver string) (profile.Profile, error) {
	driver = volumes.ServingDriver(driver)
	var annotations map[string]string
	// The name of a provisioner that is no CSI driver may have a slash, which no request can carry.
	if len(rest.IsValidPathSegmentName(driver)) == 0 {
		object, err := Find[storagev1.CSIDriver](ctx, reader, "", driver)
		if err != nil {
			return profile.Profile{}, err
		}
		if object != nil {
			annotations = object.Annotations
		}
	}
	p, _ := profile.For(driver, annotations)
	return p, nil
}
