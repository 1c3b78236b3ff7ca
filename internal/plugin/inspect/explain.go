package inspect

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
)

// explainKinds are what explain reads beyond what every verb does.
var explainKinds = []cluster.Kind{
	cluster.Swaps, cluster.Snapshots, cluster.Nodes, cluster.CSINodes, cluster.Classes, cluster.Attachments, cluster.Events,
	cluster.Deployments,
}

// An explainer finds causes in one namespace.
type explainer struct {
	*view
	session Session
	// trySwap and tryPurge run the checks of the verb that is about to be suggested.
	trySwap  func(*v1alpha1.VolumeSwap) session.Trial
	tryPurge func(*volume) error
}

func (s Session) explainer(ctx context.Context, c *view) explainer {
	return explainer{
		view: c, session: s,
		trySwap:  func(swap *v1alpha1.VolumeSwap) session.Trial { return s.Try(ctx, swap) },
		tryPurge: func(v *volume) error { return s.checkPurge(ctx, c, v) },
	}
}

// Explain names why each member that typed stands for is stuck, or says that it is not.
func (s Session) Explain(ctx context.Context, typed string) error {
	c, t, err := s.find(ctx, s.Namespace, typed, explainKinds...)
	if err != nil {
		return err
	}
	if c.home, err = lookup.Find[corev1.Namespace](ctx, s.API, "", c.Namespace); err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("read %s: %w", c.Scope(), err)
	}
	c.homeGone = c.home == nil && err == nil
	findings := s.explainer(ctx, c).explain(t)
	return show(s, c, findings, func(p *page.Page) {
		if len(findings) == 0 {
			p.Prose("", typed+" has no members and no claims.")
		}
		layOutFindings(p, findings)
		c.noteTemplates(p, t.Volumes)
	})
}

func (e explainer) explain(t cluster.Target) (findings []finding) {
	var names []string
	if set := sift.Named(e.Sets, t.Name); t.Kind == cluster.SetTarget && set != nil {
		names = member.Names(member.SetOf(set).Present())
	} else if t.Kind == cluster.PodTarget {
		names = []string{t.Name}
	}
	for _, v := range t.Volumes {
		switch users := e.PodsUsing(v); {
		case t.Kind == cluster.PodTarget, t.Kind == cluster.DeploymentTarget && len(users) > 0:
		case v.Claim == nil && (t.IsVolume() || !slices.ContainsFunc(t.Volumes, (*volume).HasClaim)):
			findings = append(findings, e.unclaimedFinding(v))
		case v.Claim == nil:
		case v.Member != "":
			names = append(names, v.Member)
		case len(users) == 0:
			findings = append(findings, subject{explainer: e, name: v.ClaimName, present: []*volume{v}}.examine()...)
		}
	}
	for _, pod := range e.Pods {
		if !lifecycle.PodEnded(pod) && usesTarget(pod, t) {
			names = append(names, pod.Name)
		}
	}
	return e.examineAll(findings, names)
}

// usesTarget tells whether pod is of the Deployment, or has the claim or the volume, that the user has named.
func usesTarget(pod *corev1.Pod, t cluster.Target) bool {
	if t.Kind == cluster.DeploymentTarget {
		return member.DeploymentOf(pod) == t.Name
	}
	return (t.Kind == cluster.ClaimTarget || t.IsVolume()) && slices.ContainsFunc(t.Volumes, func(v *volume) bool {
		return v.Claim != nil && slices.Contains(cluster.ClaimsOf(pod), v.ClaimName)
	})
}

// examineAll adds the findings of the members and pods of these names. One about a claim is not repeated for its other pods.
func (e explainer) examineAll(findings []finding, names []string) []finding {
	aboutClaim := []cause{twoWriters, twoFolders, sharedDisk, pvTerminating, claimTerminating, resizePending, notPopulated, swapRunning, swapFailed}
	for _, name := range sift.Unique(names) {
		for _, f := range e.subject(name).examine() {
			ofOwnMember := (f.Cause == swapRunning || f.Cause == swapFailed) && e.MemberNamed(name) != nil
			if ofOwnMember || !slices.Contains(aboutClaim, f.Cause) || !slices.ContainsFunc(findings, func(earlier finding) bool { return earlier.Summary == f.Summary }) {
				findings = append(findings, f)
			}
		}
	}
	return findings
}
