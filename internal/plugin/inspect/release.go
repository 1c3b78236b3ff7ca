package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// ReleaseHold ends the Mount holds that node has on typed's volumes, and leaves word of who did so and why.
func (s Session) ReleaseHold(ctx context.Context, book *ledger.Ledger, typed, node, reason string) error {
	c, t, err := s.find(ctx, s.Namespace, typed)
	if err != nil {
		return err
	}
	if !c.Sees(cluster.Holds) || !c.Sees(cluster.Records) {
		return errors.New("holds and records cannot be listed: csi-ordinal is not installed, or you lack its admin role")
	}
	var held []*volume
	var holders []string
	for _, v := range claimedFirst(t) {
		switch hold := v.Hold(v1alpha1.MountHold); {
		case hold == nil, slices.ContainsFunc(held, func(other *volume) bool { return other.Hold(v1alpha1.MountHold) == hold }):
		case hold.Spec.Node == node:
			held = append(held, v)
		case !slices.Contains(holders, hold.Spec.Node):
			holders = append(holders, hold.Spec.Node)
		}
	}
	if len(held) == 0 {
		return fmt.Errorf("node %q holds no volume of %s, so nothing was changed; holders: %s", node, typed, text.List(holders))
	}
	who, err := s.whoAmI(ctx)
	if err != nil {
		return err
	}
	for _, v := range held {
		message := fmt.Sprintf("%s ended the hold of node %q with release-hold: %s", text.Safe(who), node, text.Safe(reason))
		if err := s.release(ctx, book, v, message); err != nil {
			return err
		}
		page.Printf(s.Out, "Ended the hold of node %s on %s.", node, v.Title())
	}
	page.Printf(s.Out, "Another node may now mount it. This stops no writer: node %s must be off, or have it unmounted.", node)
	return nil
}

func (s Session) whoAmI(ctx context.Context) (string, error) {
	var review authenticationv1.SelfSubjectReview
	if err := s.API.Create(ctx, &review); err != nil {
		return "", fmt.Errorf("ask who you are: %w", err)
	}
	return review.Status.UserInfo.Username, nil
}

func (s Session) release(ctx context.Context, book *ledger.Ledger, v *volume, message string) error {
	hold := v.Hold(v1alpha1.MountHold)
	event := holdEnded(v, hold, message)
	// Somebody who could not leave word ends no hold.
	err := s.API.Create(ctx, event.DeepCopy(), client.DryRunAll)
	if err == nil && v.Record != nil {
		if err = s.API.Update(ctx, v.Record.DeepCopy(), client.DryRunAll); apierrors.IsConflict(err) {
			err = nil
		}
	}
	if err != nil {
		return fmt.Errorf("the hold on %s stays, since its end could not be noted: %w", v.Title(), err)
	}
	if err := book.End(ctx, hold); errors.Is(err, ledger.ErrConflict) {
		return fmt.Errorf("the hold on %s has just changed, so its node may be alive; it was left alone", v.Title())
	} else if err != nil {
		return fmt.Errorf("end the hold on %s: %w", v.Title(), err)
	}
	if v.Record != nil {
		err = book.Note(ctx, v.Record.Name, string(reasons.HoldEnded), message)
	} else {
		page.Printf(s.ErrOut, "Warning: %s has no record, so only an Event tells of this.", v.Title())
	}
	if err = also(err, s.API.Create(ctx, event)); err != nil {
		return fmt.Errorf("the hold on %s has ended; note that: %w", v.Title(), err)
	}
	return nil
}

// holdEnded is an Event on the volume's claim, or on the hold if there is none.
func holdEnded(v *volume, hold *v1alpha1.VolumeHold, message string) *corev1.Event {
	namespace, about := v.Namespace, kube.AboutClaim(v.Claim)
	if about == nil {
		namespace, about = metav1.NamespaceDefault, &corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "VolumeHold", Name: hold.Name, UID: hold.UID}
	}
	now := metav1.Now()
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "release-hold-"}, InvolvedObject: *about,
		Type: corev1.EventTypeWarning, Reason: string(reasons.HoldEnded), Message: message,
		Source: corev1.EventSource{Component: "kubectl-ordinal"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
}
