package cluster

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
)

// Unseen is a kind that could not be read.
type Unseen struct {
	Kind   Kind     `json:"resource"`
	Reason Obstacle `json:"reason"`
	Err    error    `json:"-"`
}

// An Obstacle is why a kind could not be read.
type Obstacle string

// The obstacles. Failed stands for any other error.
const (
	Forbidden    Obstacle = "Forbidden"
	NotInstalled Obstacle = "NotInstalled"
	Failed       Obstacle = "Failed"
)

// NoteError adds kind to Unseen, unless err is nil or is not the kind's first.
func (c *Cluster) NoteError(kind Kind, err error) {
	switch {
	case err == nil || !c.Sees(kind):
	case apierrors.IsForbidden(err):
		c.Unseen = append(c.Unseen, Unseen{kind, Forbidden, err})
	case lookup.KindMissing(err):
		c.Unseen = append(c.Unseen, Unseen{kind, NotInstalled, err})
	default:
		c.Unseen = append(c.Unseen, Unseen{kind, Failed, err})
	}
}

// Err is why kind could not be read, or nil.
func (c *Cluster) Err(kind Kind) error {
	if i := slices.IndexFunc(c.Unseen, func(u Unseen) bool { return u.Kind == kind }); i >= 0 {
		return c.Unseen[i].Err
	}
	return nil
}

// Sees tells whether none of kinds is unseen.
func (c *Cluster) Sees(kinds ...Kind) bool {
	return !slices.ContainsFunc(kinds, func(kind Kind) bool { return c.Err(kind) != nil })
}

// Lacks tells whether kind is known not to be installed.
func (c *Cluster) Lacks(kind Kind) bool { return lookup.KindMissing(c.Err(kind)) }

// shows says what the user misses without a kind.
var shows = map[Kind]string{
	Sets: "members", Pods: "pods", Claims: "claims", PVs: "volume IDs and zones", Records: "timelines and past disks",
	Holds: "holders", Swaps: "swaps", Snapshots: "snapshots", Nodes: "where a pod can run", Classes: "binding modes",
	Attachments: "attachments", Events: "warnings", Contents: "which volume a snapshot has captured",
	CSINodes: "where a driver runs", Deployments: "their claims",
}

// DescribeUnseen names the kinds that are unseen for reason, each with what it would show.
func (c *Cluster) DescribeUnseen(reason Obstacle) string {
	unseen := sift.Only(c.Unseen, func(u Unseen) bool { return u.Reason == reason })
	return strings.Join(sift.Map(unseen, func(u Unseen) string { return fmt.Sprintf("%s (%s)", u.Kind, shows[u.Kind]) }), ", ")
}
