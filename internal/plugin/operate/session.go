// Package operate is what the plugin's verbs snapshot, restore, move and undo do.
// It creates and deletes VolumeSwaps and VolumeSnapshots, and writes nothing else.
package operate

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
)

// Session is one run of a verb.
type Session struct{ *session.Session }

func (s Session) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.Namespace, Name: name}
}

func (s Session) ordinal(words ...string) advice.Command {
	return s.KubectlIn(s.Namespace, append([]string{"ordinal"}, words...)...)
}

// readMembers reads what it takes to resolve members.
func (s Session) readMembers(ctx context.Context) (*cluster.Cluster, error) {
	c := &cluster.Cluster{Namespace: s.Namespace}
	c.Read(ctx, s.API, cluster.Sets, cluster.Claims, cluster.Deployments, cluster.Pods)
	// A set's members can be found without the last two.
	if !c.Sees(cluster.Sets, cluster.Claims) {
		return nil, fmt.Errorf("list %s: %w", c.Unseen[0].Kind, c.Unseen[0].Err)
	}
	return c, nil
}

// Targets lists the namespace's members and other workloads, and its sets too if asked.
func (s Session) Targets(ctx context.Context, withSets bool) ([]string, error) {
	c, err := s.readMembers(ctx)
	if err != nil {
		return nil, err
	}
	targets := member.Names(c.Members())
	if withSets {
		targets = append(targets, c.SetTargets()...)
	}
	return append(targets, c.WorkloadTargets()...), nil
}
