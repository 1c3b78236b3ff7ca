package browse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/capture"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
)

// A part is the data for one of the member's claims.
type part struct {
	browsing.Volume
	template string
	// about follows "has" in a sentence.
	about string
}

// describe works out the pod, but for its name and image, and says in sentences what it will have where.
func describe(ctx context.Context, s *session.Session, target string, o Options) (wanted tools.Browser, contents []string, err error) {
	c := &cluster.Cluster{Namespace: s.Namespace}
	c.Read(ctx, s.API, cluster.Sets, cluster.Claims, cluster.Deployments, cluster.Pods)
	if !c.Sees(cluster.Sets, cluster.Claims, cluster.Pods) {
		return wanted, nil, fmt.Errorf("list %s: %w", c.Unseen[0].Kind, c.Unseen[0].Err)
	}
	m, err := resolve(c, target)
	if kind := cluster.ParseTarget(target).Kind; err != nil && o.From == "" && slices.Contains(memberKinds, kind) {
		// A kept volume often outlives its workload.
		s.Warn(fmt.Sprintf("%v. The member's paths and user are therefore not known.", err))
		m, err = standIn(s.Namespace, o.FromVolumes), nil
	}
	if err != nil {
		return wanted, nil, err
	}
	var parts []part
	if o.From != "" {
		parts, err = fromSnapshot(ctx, s, m, o.From)
	} else {
		parts, err = fromVolumes(m, o.FromVolumes)
	}
	if err != nil {
		return wanted, nil, err
	}
	pod := podOf(c, m)
	request := browsing.Request{Home: browsing.HomeOf(pod), LeaseSeconds: int32(o.Lease.Seconds())}
	request.Volumes = sift.Map(parts, func(p part) browsing.Volume { return p.Volume })
	if err := request.Check(); err != nil {
		return wanted, nil, err
	}
	for i, p := range parts {
		// A tenant may not read the PV, and the controller reports one that is missing.
		pv, _ := lookup.Find[corev1.PersistentVolume](ctx, s.API, "", p.PV)
		request.Volumes[i].Block = isBlock(c, m, p, pv)
		warnIfUnfinished(s, pv)
	}
	mounts := browsing.Mounts(pod, request.Volumes, sift.Map(parts, func(p part) string { return p.template }))
	contents = sift.Map(mounts, func(at browsing.Mount) string {
		return fmt.Sprintf("%s has %s, read-only.", at.Path, parts[at.Volume].about)
	})
	return tools.Browser{Namespace: s.Namespace, Member: pod, Request: request, Mounts: mounts}, contents, nil
}

var memberKinds = []cluster.TargetKind{cluster.PodTarget, cluster.DeploymentTarget, cluster.ClaimTarget}

// resolve also finds a member that has been scaled away and has lost its claims, and a claim that a workload names but lacks.
func resolve(c *cluster.Cluster, target string) (member.Member, error) {
	m, err := c.ResolveMember(target)
	if err == nil {
		return m, nil
	}
	t := cluster.ParseTarget(target)
	if t.Kind == cluster.ClaimTarget && len(c.Workloads().Mounting(c.Namespace, t.Name)) > 0 {
		return c.Workloads().Claim(c.Namespace, t.Name), nil
	}
	for _, set := range c.Sets {
		digits, named := strings.CutPrefix(t.Name, set.Name+"-")
		if ordinal, ok := member.ParseOrdinal(digits); t.Kind == cluster.PodTarget && named && ok && len(set.Spec.VolumeClaimTemplates) > 0 {
			return member.Member{Set: member.SetOf(set), Ordinal: ordinal}, nil
		}
	}
	return m, err
}

// standIn is a member of which only the templates that --from-volume names are known.
func standIn(namespace string, values []string) member.Member {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}
	for _, value := range values {
		template, _, found := strings.Cut(value, "=")
		if !found {
			template = "data"
		}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: template},
		}})
	}
	return member.OfPod(pod)
}

// podOf is a pod of the member, or else the one that its workload would create. Only a pod that has run shows the image's user.
func podOf(c *cluster.Cluster, m member.Member) *corev1.Pod {
	pod := sift.Named(c.Pods, m.Name())
	if m.Set.SharesClaims() {
		users := c.Workloads().PodsMounting(c.Namespace, sift.Map(m.Slots(), member.Slot.Claim)...)
		pod = sift.First(users, func(user *corev1.Pod) bool {
			return m.Set.Kind == v1alpha1.ClaimWorkload || member.DeploymentOf(user) == m.Set.Name
		})
	}
	return cmp.Or(pod, placement.NextPod(m, nil).Pod)
}

func fromSnapshot(ctx context.Context, s *session.Session, m member.Member, name string) ([]part, error) {
	all, err := capture.List(ctx, s.API, s.Namespace)
	if err != nil {
		return nil, err
	}
	var parts []part
	for _, slot := range m.Slots() {
		v, err := snapshots.Shelf(all).Part(name, slot)
		if err != nil {
			return nil, err
		}
		taken := snapshots.Taken(v).Time
		parts = append(parts, part{
			Volume: browsing.Volume{Claim: slot.Claim(), VolumeSnapshot: v.Name}, template: slot.Template,
			about: fmt.Sprintf("the data of %s (%s ago), from VolumeSnapshot %s", page.Moment(taken), page.Age(taken), v.Name),
		})
	}
	return parts, nil
}

// fromVolumes reads [TEMPLATE=]PV values. Unlike a restore, a browse may leave some of the member's claims out.
func fromVolumes(m member.Member, values []string) ([]part, error) {
	templates := sift.Map(m.Slots(), func(slot member.Slot) string { return slot.Template })
	var parts []part
	for _, value := range values {
		template, pv, found := strings.Cut(value, "=")
		if !found {
			template, pv = templates[0], value
		}
		switch {
		case !found && len(templates) > 1:
			return nil, fmt.Errorf("--from-volume %q: the member has several claims, so write TEMPLATE=PV; %s", value, text.Choices("templates", templates))
		case !slices.Contains(templates, template):
			return nil, fmt.Errorf("--from-volume %q: the member has no claim template %q; %s", value, template, text.Choices("templates", templates))
		case pv == "":
			return nil, fmt.Errorf("--from-volume %q names no PV", value)
		case slices.ContainsFunc(parts, func(p part) bool { return p.template == template }):
			return nil, fmt.Errorf("--from-volume is given twice for template %s", template)
		}
		parts = append(parts, part{Volume: browsing.Volume{Claim: m.ClaimName(template), PV: pv}, template: template, about: "the kept PV " + pv})
	}
	return parts, nil
}

// isBlock goes by the kept PV, or if that is nil, by the member's claim or its template.
func isBlock(c *cluster.Cluster, m member.Member, p part, pv *corev1.PersistentVolume) bool {
	if pv != nil {
		return ptr.Deref(pv.Spec.VolumeMode, "") == corev1.PersistentVolumeBlock
	}
	return volumes.IsBlock(cmp.Or(sift.Named(c.Claims, p.Claim), sift.Named(lookup.Pointers(m.Set.ClaimTemplates), p.template)))
}

func warnIfUnfinished(s *session.Session, pv *corev1.PersistentVolume) {
	if pv == nil {
		return
	}
	note, _ := retention.Read(pv) // the controller reports one that cannot be read
	if err := retention.CheckWhole(pv, note); err != nil {
		s.Warn(err.Error() + ".")
	}
}
