package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// A finding is one cause, as it holds for one subject.
type finding struct {
	Namespace string   `json:"namespace,omitempty"`
	Name      string   `json:"name"`
	Cause     string   `json:"cause"`
	Summary   string   `json:"summary"`
	Evidence  []string `json:"evidence,omitempty"`
	Fixes     []fix    `json:"fixes,omitempty"`
}

// A fix is one step. A finding's are run in order, but for the options.
type fix struct {
	Kind        fixKind        `json:"kind"`
	Description string         `json:"description"`
	Command     advice.Command `json:"command"`
}

type fixKind string

const (
	repair  fixKind = "Repair"
	lasting fixKind = "Lasting"
	option  fixKind = "Option"
)

var fixLabels = map[fixKind]string{repair: "Repair:", lasting: "Lasting fix:", option: "Option:"}

func (f *finding) saw(format string, args ...any) {
	f.Evidence = append(f.Evidence, fmt.Sprintf(format, args...))
}

func (f *finding) offer(kind fixKind, description string, run advice.Command) {
	f.Fixes = append(f.Fixes, fix{kind, description, run})
}

// A subject is a member, another pod, or a claim that no pod has.
type subject struct {
	*view
	session Session
	name    string
	// slot and own may be nil.
	slot *member.Member
	own  *corev1.Pod
	// present are the subject's claims as they are now.
	present []*volume
}

// Explain names why each member that typed stands for is stuck, or says that it is not.
func (s Session) Explain(ctx context.Context, typed string) error {
	c, t, err := s.find(ctx, s.Namespace, typed, cluster.Swaps, cluster.Snapshots, cluster.Nodes, cluster.Classes, cluster.Attachments, cluster.Events)
	if err != nil {
		return err
	}
	if c.home, err = lookup.Find[corev1.Namespace](ctx, s.API, "", c.Namespace); err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("read %s: %w", c.Scope(), err)
	}
	var findings []finding
	var names []string
	if set := sift.Named(c.Sets, t.Name); t.Kind == cluster.SetTarget && set != nil {
		names = member.Names(member.SetOf(set).Present())
	} else if t.Kind == cluster.PodTarget {
		names = []string{t.Name}
	}
	for _, v := range t.Volumes {
		switch users := c.PodsUsing(v); {
		case t.Kind == cluster.PodTarget:
		case v.Claim == nil && (t.IsVolume() || !slices.ContainsFunc(t.Volumes, (*volume).HasClaim)):
			findings = append(findings, s.unclaimedFinding(c, v))
		case v.Claim == nil:
		case v.Member != "":
			names = append(names, v.Member)
		case len(users) > 0:
			names = append(names, users[0].Name)
		default:
			findings = append(findings, subject{view: c, session: s, name: v.ClaimName, present: []*volume{v}}.examine()...)
		}
	}
	names = append(names, c.waitingUsers(t)...)
	for i, name := range names {
		if slices.Index(names, name) == i {
			sub := subject{view: c, session: s, name: name, slot: c.MemberNamed(name), own: sift.Named(c.Pods, name)}
			sub.present = sift.Only(c.Volumes, func(v *volume) bool {
				return v.Claim != nil && (v.Member == name || slices.Contains(c.PodsUsing(v), sub.own))
			})
			findings = append(findings, sift.Only(sub.examine(), func(f finding) bool { return !slices.ContainsFunc(findings, f.repeats) })...)
		}
	}
	return show(s, c, findings, func(p *page.Page) {
		if len(findings) == 0 {
			p.Prose("", typed+" has no members and no claims.")
		}
		for _, f := range findings {
			f.layOut(p)
		}
	})
}

// waitingUsers names the pods that are not Ready, and use a claim or a volume that the user has named.
func (c *view) waitingUsers(t cluster.Target) (names []string) {
	for _, v := range t.Volumes {
		for _, pod := range c.PodsUsing(v) {
			if v.Claim != nil && !lifecycle.PodReady(pod) && (t.Kind == cluster.ClaimTarget || t.IsVolume()) {
				names = append(names, pod.Name)
			}
		}
	}
	return names
}

// repeats tells whether f is an earlier finding about a claim, as another of its pods sees it.
func (f finding) repeats(earlier finding) bool {
	return slices.Contains([]string{twoWriters, twoFolders, pvTerminating, claimTerminating, notCovered}, f.Cause) && f.Summary == earlier.Summary
}

// examine returns at least one finding.
func (s subject) examine() []finding {
	swap := s.swapFinding()
	found := []*finding{swap, s.swapRemoved(), s.badAnnotation(), s.silentNode()}
	for _, v := range s.present {
		found = append(found, s.twoNodes(v), s.held(v), s.stillAttached(v))
	}
	waits := false
	// A running swap unbinds claims and stops the pod on purpose.
	if swap == nil || swap.Cause != swapRunning {
		found = append(found, s.session.deletions(s.view, s.present)...)
		for _, v := range s.present {
			unbound := s.unbound(v)
			found, waits = append(found, unbound), waits || unbound != nil
		}
		found = append(found, cmp.Or(s.claimsApart(), s.wrongZone()))
	}
	found = sift.Only(found, func(f *finding) bool { return f != nil })
	// These causes do not stop a pod, so they leave its state to be told.
	harmless := []string{swapFailed, annotationRefused, claimTerminating, pvTerminating}
	if !waits && !slices.ContainsFunc(found, func(f *finding) bool { return !slices.Contains(harmless, f.Cause) }) {
		if rest := s.podState(); len(found) == 0 || rest.Cause != healthy {
			found = append(found, rest)
		}
	}
	for _, v := range s.present {
		if f := s.notCovered(v); f != nil {
			found = append(found, f)
		}
	}
	found[0].Evidence = append(found[0].Evidence, s.remarks()...)
	var findings []finding
	for _, f := range found {
		f.Namespace, f.Name = s.Namespace, s.name
		findings = append(findings, *f)
	}
	return findings
}

// kubectl is a command for the subject's namespace.
func (s subject) kubectl(args ...string) advice.Command {
	return s.session.KubectlIn(s.Namespace, args...)
}

func (f finding) layOut(p *page.Page) {
	p.Gap()
	p.Prose("", f.Name+": "+f.Summary)
	label := "Evidence:"
	for _, line := range f.Evidence {
		p.Prose(fmt.Sprintf("  %-13s", label), line)
		label = ""
	}
	for _, step := range f.Fixes {
		p.Prose(fmt.Sprintf("  %-13s", fixLabels[step.Kind]), step.Description)
		p.Command(step.Command)
	}
}
