package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// A kind is a resource, by the name that RBAC knows.
type kind string

const (
	setKind        kind = "statefulsets"
	podKind        kind = "pods"
	claimKind      kind = "persistentvolumeclaims"
	pvKind         kind = "persistentvolumes"
	recordKind     kind = "volumerecords"
	holdKind       kind = "volumeholds"
	swapKind       kind = "volumeswaps"
	snapshotKind   kind = "volumesnapshots"
	contentKind    kind = "volumesnapshotcontents"
	nodeKind       kind = "nodes"
	classKind      kind = "storageclasses"
	attachmentKind kind = "volumeattachments"
	eventKind      kind = "events"
)

// shows says what the user misses without a kind.
var shows = map[kind]string{
	setKind: "members", podKind: "pods", claimKind: "claims", pvKind: "volume IDs and zones", recordKind: "timelines and past disks",
	holdKind: "holders", swapKind: "swaps", snapshotKind: "snapshots", nodeKind: "where a pod can run", classKind: "binding modes",
	attachmentKind: "attachments", eventKind: "warnings", contentKind: "which volume a snapshot has captured",
}

const (
	forbidden    = "Forbidden"
	notInstalled = "NotInstalled"
)

// unseen is a kind that could not be read.
type unseen struct {
	Resource kind   `json:"resource"`
	Reason   string `json:"reason"`
}

// A cluster is what could be read of one namespace, or of all, and of what has none.
type cluster struct {
	namespace   string
	sets        []*appsv1.StatefulSet
	pods        []*corev1.Pod
	claims      []*corev1.PersistentVolumeClaim
	pvs         []*corev1.PersistentVolume
	records     []*v1alpha1.VolumeRecord
	holds       []*v1alpha1.VolumeHold
	swaps       []*v1alpha1.VolumeSwap
	snapshots   []*snapshotv1.VolumeSnapshot
	contents    []*snapshotv1.VolumeSnapshotContent
	nodes       []*corev1.Node
	classes     []*storagev1.StorageClass
	attachments []*storagev1.VolumeAttachment
	events      []*corev1.Event

	// home is the namespace that was read. Only explain asks for it, and it may be nil.
	home *corev1.Namespace

	unseen  []unseen
	volumes []*volume
}

// read lists what every verb needs, and more. A kind that is forbidden or not installed is noted and left empty.
func (s Session) read(ctx context.Context, namespace string, more ...kind) (*cluster, error) {
	var (
		sets        appsv1.StatefulSetList
		pods        corev1.PodList
		claims      corev1.PersistentVolumeClaimList
		pvs         corev1.PersistentVolumeList
		records     v1alpha1.VolumeRecordList
		holds       v1alpha1.VolumeHoldList
		swaps       v1alpha1.VolumeSwapList
		snapshots   snapshotv1.VolumeSnapshotList
		contents    snapshotv1.VolumeSnapshotContentList
		nodes       corev1.NodeList
		classes     storagev1.StorageClassList
		attachments storagev1.VolumeAttachmentList
		events      corev1.EventList
	)
	lists := map[kind]client.ObjectList{
		setKind: &sets, podKind: &pods, claimKind: &claims, pvKind: &pvs, recordKind: &records, holdKind: &holds, swapKind: &swaps,
		snapshotKind: &snapshots, nodeKind: &nodes, classKind: &classes, attachmentKind: &attachments, eventKind: &events,
		contentKind: &contents,
	}
	missed, err := s.listAll(ctx, namespace, lists, append([]kind{setKind, claimKind, pvKind, recordKind, holdKind}, more...))
	if err != nil {
		return nil, err
	}
	c := &cluster{
		namespace: namespace, unseen: missed,
		sets: lookup.Pointers(sets.Items), pods: lookup.Pointers(pods.Items), claims: lookup.Pointers(claims.Items), pvs: lookup.Pointers(pvs.Items),
		records: lookup.Pointers(records.Items), holds: lookup.Pointers(holds.Items), swaps: lookup.Pointers(swaps.Items),
		snapshots: lookup.Pointers(snapshots.Items), nodes: lookup.Pointers(nodes.Items), classes: lookup.Pointers(classes.Items),
		attachments: lookup.Pointers(attachments.Items), events: lookup.Pointers(events.Items), contents: lookup.Pointers(contents.Items),
	}
	if !c.sees(claimKind) && !c.sees(pvKind) && !c.sees(recordKind) {
		return nil, fmt.Errorf("you may list neither PVs nor the claims of %s; name a namespace that you can read with -n", c.scope())
	}
	if err := s.dropForeign(ctx, c); err != nil {
		return nil, err
	}
	c.join()
	return c, nil
}

func (s Session) listAll(ctx context.Context, namespace string, lists map[kind]client.ObjectList, kinds []kind) (missed []unseen, err error) {
	var mu sync.Mutex
	var group errgroup.Group
	for _, k := range kinds {
		group.Go(func() error {
			// The client leaves the namespace out for a kind that has none.
			options := []client.ListOption{client.InNamespace(namespace)}
			if k == eventKind {
				options = append(options, client.MatchingFields{"type": corev1.EventTypeWarning})
			}
			err := s.API().List(ctx, lists[k], options...)
			mu.Lock()
			defer mu.Unlock()
			switch {
			case apierrors.IsForbidden(err):
				missed = append(missed, unseen{k, forbidden})
			case lookup.KindMissing(err):
				missed = append(missed, unseen{k, notInstalled})
			case err != nil:
				return fmt.Errorf("list %s: %w", k, err)
			}
			return nil
		})
	}
	err = group.Wait()
	slices.SortFunc(missed, func(a, b unseen) int { return cmp.Compare(a.Resource, b.Resource) })
	return missed, err
}

// dropForeign leaves out the records and holds that were restored from another cluster.
func (s Session) dropForeign(ctx context.Context, c *cluster) error {
	if len(c.records)+len(c.holds) == 0 {
		return nil
	}
	var system corev1.Namespace
	if err := s.API().Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); apierrors.IsForbidden(err) {
		tell(s.ErrOut, "Warning: you may not read the namespace kube-system, so records and holds from another cluster would count as this one's.")
		return nil
	} else if err != nil {
		return fmt.Errorf("identify the cluster: %w", err)
	}
	c.records = sift.Only(c.records, func(r *v1alpha1.VolumeRecord) bool { return r.Spec.Cluster == string(system.UID) })
	c.holds = sift.Only(c.holds, func(h *v1alpha1.VolumeHold) bool { return h.Spec.Cluster == string(system.UID) })
	return nil
}

func (c *cluster) sees(k kind) bool {
	return !slices.ContainsFunc(c.unseen, func(u unseen) bool { return u.Resource == k })
}

func (c *cluster) scope() string {
	if c.namespace == "" {
		return "all namespaces"
	}
	return fmt.Sprintf("namespace %q", c.namespace)
}

// unseenFor names the kinds that are missing for reason, each with what it would show.
func (c *cluster) unseenFor(reason string) string {
	var parts []string
	for _, u := range c.unseen {
		if u.Reason == reason {
			parts = append(parts, fmt.Sprintf("%s (%s)", u.Resource, shows[u.Resource]))
		}
	}
	return strings.Join(parts, ", ")
}

func (c *cluster) layOutUnseen(p *page.Page) {
	if kinds := c.unseenFor(forbidden); kinds != "" {
		p.Prose("Not seen: ", "you may not list "+kinds+".")
	}
	if kinds := c.unseenFor(notInstalled); kinds != "" {
		p.Prose("Not seen: ", "this cluster has no "+kinds+".")
	}
}
