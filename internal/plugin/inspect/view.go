// Package inspect is what the plugin's verbs list, history and explain do, and release-hold and purge,
// which act on what those show. It never writes a pod, a claim or a PV.
package inspect

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
)

// Session is one run of a verb.
type Session struct {
	*session.Session
	Format Format
}

type volume = cluster.Volume

// A view is a cluster whose volumes have been joined.
type view struct {
	cluster.Cluster
	// home is the namespace that was read. Only explain asks for it, and it may be nil.
	home *corev1.Namespace
	// homeGone is true if that namespace is known not to exist.
	homeGone bool
	// narrowed is true if the flags of list leave some volumes out.
	narrowed bool
	// totals are set only by list.
	totals totals
}

// read lists what every verb needs, and more. A kind that is forbidden or not installed is noted and left empty.
func (s Session) read(ctx context.Context, namespace string, more ...cluster.Kind) (*view, error) {
	c := &view{Cluster: cluster.Cluster{Namespace: namespace, EventFilters: []client.MatchingFields{{"type": corev1.EventTypeWarning}}}}
	kinds := append([]cluster.Kind{cluster.Sets, cluster.Claims, cluster.PVs, cluster.Records, cluster.Holds}, more...)
	c.Read(ctx, s.API, slices.Compact(slices.Sorted(slices.Values(kinds)))...)
	for _, unseen := range c.Unseen {
		if unseen.Reason == cluster.Failed {
			return nil, fmt.Errorf("list %s: %w", unseen.Kind, unseen.Err)
		}
	}
	if !c.Sees(cluster.Claims) && !c.Sees(cluster.PVs) && !c.Sees(cluster.Records) {
		return nil, fmt.Errorf("you may list neither PVs nor the claims of %s; name a namespace that you can read with -n", c.Scope())
	}
	if len(c.Records)+len(c.Holds) > 0 {
		if err := c.DropForeign(ctx, s.API); apierrors.IsForbidden(err) {
			page.Printf(s.ErrOut, "Warning: you may not read the namespace kube-system, so records and holds from another cluster would count as this one's.")
		} else if err != nil {
			return nil, fmt.Errorf("identify the cluster: %w", err)
		}
	}
	c.JoinVolumes(time.Now())
	if !slices.Contains(kinds, cluster.Nodes) && slices.ContainsFunc(c.Volumes, func(v *volume) bool { return v.Node != "" }) {
		c.Read(ctx, s.API, cluster.Nodes)
	}
	c.LocateOnNodes()
	return c, nil
}

// find reads the namespace in which typed is. A PV or a volume ID leads to its own, whatever -n says.
func (s Session) find(ctx context.Context, namespace, typed string, more ...cluster.Kind) (*view, cluster.Target, error) {
	more = append(slices.Clone(more), cluster.Pods)
	if cluster.ParseTarget(typed).Kind == cluster.DeploymentTarget {
		more = append(more, cluster.Deployments)
	}
	c, err := s.read(ctx, namespace, more...)
	if err != nil {
		return nil, cluster.Target{}, err
	}
	t, err := c.ResolveVolumes(typed)
	if err != nil || !t.IsVolume() || namespace == "" {
		return c, t, err
	}
	if home := t.Volumes[0].Namespace; home != "" && home != namespace {
		if c, err = s.read(ctx, home, more...); err == nil {
			t, err = c.ResolveVolumes(typed)
		}
	}
	return c, t, err
}

// claimedFirst is the order in which to look for holds: of two PVs that have had one ID, the one with a claim is what is held.
func claimedFirst(t cluster.Target) []*volume {
	return append(sift.Only(t.Volumes, (*volume).HasClaim), sift.Only(t.Volumes, func(v *volume) bool { return !v.HasClaim() })...)
}

func (c *view) layOutUnseen(p *page.Page) {
	if kinds := c.DescribeUnseen(cluster.Forbidden); kinds != "" {
		p.Prose("Not seen: ", "you may not list "+kinds+".")
	}
	if c.Lacks(cluster.Records) {
		p.Prose("Not seen: ", "csi-ordinal is not installed here, so holders, swaps and past disks are not shown.")
	}
	if c.Lacks(cluster.Snapshots) {
		p.Prose("Not seen: ", "this cluster has no VolumeSnapshots.")
	}
	for _, unseen := range c.Unseen {
		if unseen.Reason == cluster.Failed {
			p.Prose("Not seen: ", fmt.Sprintf("%s could not be listed: %v.", unseen.Kind, unseen.Err))
		}
	}
}
