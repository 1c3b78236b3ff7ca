package inspect

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
)

// ExplainAll lists what is wrong with the volumes of the namespace, or of every namespace.
func (s Session) ExplainAll(ctx context.Context, allNamespaces bool) error {
	namespace := s.Namespace
	if allNamespaces {
		namespace = ""
	}
	c, err := s.read(ctx, namespace, append([]cluster.Kind{cluster.Pods}, explainKinds...)...)
	if err != nil {
		return err
	}
	namespaces := sift.Map(c.LocalVolumes(), func(v *volume) string { return v.Namespace })
	namespaces = append(namespaces, sift.Map(c.Pods, (*corev1.Pod).GetNamespace)...)
	namespaces = append(namespaces, sift.Map(c.Sets, (*appsv1.StatefulSet).GetNamespace)...)
	homes := cluster.Cluster{}
	homes.Read(ctx, s.API, cluster.Namespaces) // who may not list them is told less of who owns a Released PV
	var findings []finding
	for _, name := range slices.Compact(slices.Sorted(slices.Values(sift.Only(namespaces, func(name string) bool { return name != "" })))) {
		e := s.explainer(ctx, &view{Cluster: c.In(name), home: sift.Named(homes.Namespaces, name)})
		if !s.Format.isData() { // the table shows no commands, so none needs a check
			e.trySwap = func(*v1alpha1.VolumeSwap) session.Trial { return session.Trial{} }
		}
		findings = append(findings, e.trouble()...)
	}
	rows := sift.Map(findings, func(f finding) []string { return []string{f.Namespace, f.Name, string(f.Cause), f.Summary} })
	return show(s, c, findings, func(p *page.Page) {
		if len(rows) == 0 {
			limit := ""
			if len(c.hidden()) > 0 {
				limit = ", in the part that you may see"
			}
			page.Printf(s.ErrOut, "Found nothing wrong with the volumes of %s%s.", c.Scope(), limit)
			return
		}
		s.table(c, "", []string{"NAMESPACE", "NAME", "CAUSE", "SUMMARY"}, rows)(p)
		page.Printf(s.ErrOut, "For the evidence and the commands, run explain with a NAME from this table.")
	})
}

// trouble examines every member and pod that has a claim, and every claim that none has.
func (e explainer) trouble() (findings []finding) {
	var names []string
	for _, set := range e.Sets {
		if len(set.Spec.VolumeClaimTemplates) > 0 {
			names = append(names, member.Names(member.SetOf(set).Present())...)
		}
	}
	for _, pod := range e.Pods {
		if !lifecycle.PodEnded(pod) && len(cluster.ClaimsOf(pod)) > 0 {
			names = append(names, pod.Name)
		}
	}
	for _, v := range e.LocalVolumes() {
		switch {
		case v.PV != nil && v.PV.Status.Phase == corev1.VolumeFailed:
			f := e.unclaimedFinding(v)
			f.Name = "pv/" + f.Name
			findings = append(findings, f)
		case v.Claim != nil && len(e.PodsUsing(v)) == 0 && !slices.Contains(names, v.Member):
			idle := subject{explainer: e, name: "pvc/" + v.ClaimName, present: []*volume{v}}.examine()
			findings = append(findings, sift.Only(idle, func(f finding) bool { return f.Cause != noPod })...)
		}
	}
	return sift.Only(e.examineAll(findings, names), func(f finding) bool { return f.Cause != healthy && f.Cause != unknown })
}
