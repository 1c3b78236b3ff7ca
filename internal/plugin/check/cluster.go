// Package check tells how csi-ordinal stands in a cluster. Read does all of the I/O.
package check

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/optin"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// A Cluster is what could be read of one. A finding must not rest on the absence of objects that could not be.
type Cluster struct {
	cluster.Cluster
	nodes      map[string]*corev1.Node
	csiDrivers map[string]*storagev1.CSIDriver
	volumes    map[string]*corev1.PersistentVolume
	workloads  []workload
	parts      []part
	grants     []grant
	fencing    fencing

	populatePolicy optin.Policy

	claimByName map[types.NamespacedName]*corev1.PersistentVolumeClaim
	// podsByClaim has the pods that have a node.
	podsByClaim map[*corev1.PersistentVolumeClaim][]*corev1.Pod
	driverPods  []*driverPod
}

// Read fails only if it cannot reach the cluster. A kind that it cannot read becomes a finding.
func Read(ctx context.Context, api client.Reader, config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // it asks for one thing at a time
	c := &Cluster{claimByName: map[types.NamespacedName]*corev1.PersistentVolumeClaim{}}
	for _, reason := range []reasons.Reason{reasons.WouldRefuse, reasons.SecondMount, reasons.WouldPlace, reasons.SweepOff} {
		c.EventFilters = append(c.EventFilters, client.MatchingFields{"reason": string(reason)})
	}
	c.Read(ctx, api, cluster.Namespaces, cluster.Nodes, cluster.CSIDrivers, cluster.PVs, cluster.Claims, cluster.CSINodes,
		cluster.SnapshotClasses, cluster.Snapshots, cluster.Holds, cluster.Records, cluster.Swaps, cluster.Pods, cluster.Events,
		cluster.DaemonSets, cluster.Deployments, cluster.Sets, cluster.ClusterRoleBindings, cluster.Rollouts, cluster.Classes)
	if err := c.DropForeign(ctx, api); err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("reach the cluster: %w", err)
	}
	c.Unseen = sift.Only(c.Unseen, func(u cluster.Unseen) bool { return u.Reason != cluster.NotInstalled }) // such a kind has no objects
	c.nodes, c.csiDrivers, c.volumes = sift.ByName(c.Nodes), sift.ByName(c.CSIDrivers), sift.ByName(c.PVs)
	c.Pods = slices.DeleteFunc(c.Pods, lifecycle.PodEnded)
	for _, claim := range c.Claims {
		c.claimByName[client.ObjectKeyFromObject(claim)] = claim
	}
	c.findUsers()
	c.findWorkloads()
	c.findDriverPods()
	c.fencing = readFencing(ctx, config)
	var err error
	c.populatePolicy, err = lookup.PopulatePolicy(ctx, api)
	c.NoteError(mutatingPolicies, err)
	return c, c.readInstallation(ctx, config)
}

func (c *Cluster) findUsers() {
	c.podsByClaim = map[*corev1.PersistentVolumeClaim][]*corev1.Pod{}
	for _, pod := range c.Pods {
		for _, name := range cluster.ClaimsOf(pod) {
			if claim := c.claimByName[types.NamespacedName{Namespace: pod.Namespace, Name: name}]; claim != nil && pod.Spec.NodeName != "" {
				c.podsByClaim[claim] = append(c.podsByClaim[claim], pod)
			}
		}
	}
}

// gaps is a section on what could not be read, if there is any such thing.
func (c *Cluster) gaps() []*section {
	if len(c.Unseen) == 0 {
		return nil
	}
	why := func(u cluster.Unseen) string {
		if u.Reason == cluster.Forbidden {
			return "this account may not; run check as one that can read them cluster-wide"
		}
		return u.Err.Error()
	}
	s := &section{title: "Not checked"}
	for _, reason := range sift.Unique(sift.Map(c.Unseen, why)) {
		alike := sift.Only(c.Unseen, func(u cluster.Unseen) bool { return why(u) == reason })
		s.add(problem, "Could not read "+join(sift.Map(alike, func(u cluster.Unseen) cluster.Kind { return u.Kind }))+": "+reason+".")
	}
	return []*section{s}
}
