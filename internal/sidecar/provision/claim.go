// Package provision reads a CreateVolume request: whom it is for, and what it asks.
package provision

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/kubeview"
	"github.com/csi-ordinal/csi-ordinal/internal/model/creation"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// The parameters that the provisioner adds under --extra-create-metadata.
const (
	claimNameParameter      = "csi.storage.k8s.io/pvc/name"
	claimNamespaceParameter = "csi.storage.k8s.io/pvc/namespace"
)

var (
	wholeUID = regexp.MustCompile(`-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	// shortUID is what --volume-name-uuid-length leaves: the start of the UID, with no dashes.
	shortUID = regexp.MustCompile(`-([0-9a-f]{6,32})$`)
)

// Identify reads the claim and its sets live. Finding none is no error.
func Identify(ctx context.Context, objects *kubeview.Objects, request *csi.CreateVolumeRequest) (creation.Subject, error) {
	namespace, name := request.GetParameters()[claimNamespaceParameter], request.GetParameters()[claimNameParameter]
	given := namespace != "" && name != ""
	if !given {
		found, err := claimByUID(ctx, objects, request.GetName())
		if found == nil {
			return creation.Subject{}, err
		}
		namespace, name = found.Namespace, found.Name
	}
	claim, err := kubeview.Find(ctx, objects.Claims, namespace, name)
	switch {
	case err != nil:
		return creation.Subject{}, err
	case claim == nil:
		claim = &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	case claim.UID != "" && wholeUID.MatchString(request.GetName()) && !namesUID(request.GetName())(claim.UID):
		return creation.Subject{Replaced: true}, nil
	}
	if given && shortUID.MatchString(request.GetName()) && !namesUID(request.GetName())(claim.UID) {
		// The volume goes to the claim in the request's name, so it must not get another's snapshot.
		if other, err := claimByUID(ctx, objects, request.GetName()); err != nil {
			return creation.Subject{}, err
		} else if other != nil {
			return creation.Subject{}, Refusal(fmt.Errorf("request %q is for claim %s/%s, and its parameters name another; "+
				"take csi.storage.k8s.io/pvc/* out of the StorageClass", request.GetName(), other.Namespace, other.Name))
		}
	}
	sets, err := objects.Sets.List(ctx, kube.Filter{Namespace: namespace})
	return creation.Subject{Claim: claim, Slots: member.Match(claim, sets)}, err
}

// namesUID returns the test for whether a request of this name was made for a claim.
func namesUID(request string) func(types.UID) bool {
	short := shortUID.FindStringSubmatch(request)
	if short == nil || wholeUID.MatchString(request) {
		return func(uid types.UID) bool { return uid != "" && strings.HasSuffix(request, "-"+string(uid)) }
	}
	return func(uid types.UID) bool { return strings.HasPrefix(strings.ReplaceAll(string(uid), "-", ""), short[1]) }
}

func claimByUID(ctx context.Context, objects *kubeview.Objects, request string) (*corev1.PersistentVolumeClaim, error) {
	named := namesUID(request)
	other := func(claim *corev1.PersistentVolumeClaim) bool { return !named(claim.UID) }
	claims, err := objects.ClaimNames.All(ctx)
	claims = slices.DeleteFunc(claims, other)
	if err == nil && len(claims) == 0 {
		// The provisioner may have heard of a new claim before the cache has.
		claims, err = objects.ClaimNames.Now(ctx)
		claims = slices.DeleteFunc(claims, other)
	}
	switch {
	case err != nil || len(claims) == 0:
		return nil, err
	case len(claims) > 1:
		return nil, fmt.Errorf("the name %q fits the UIDs of %d claims; raise the provisioner's --volume-name-uuid-length", request, len(claims))
	}
	return claims[0], nil
}
