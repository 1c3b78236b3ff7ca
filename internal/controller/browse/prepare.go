package browse

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
)

// mostNodes is how many nodes the scheduler gets to choose from.
const mostNodes = 16

// job is one look at a browse whose pod has its gate.
type job struct {
	Config
	pod     *corev1.Pod
	request browsing.Request
	status  browsing.Status
}

// prepare takes the gate off once every volume is bound and checked. Until then it tells the plugin why not.
func (c Config) prepare(ctx context.Context, pod *corev1.Pod) error {
	j := &job{Config: c, pod: pod}
	j.status, _ = browsing.ReadStatus(pod)
	err := j.run(ctx)
	switch {
	case err == nil || apierrors.IsConflict(err):
		return err
	case step.Refused(err):
		j.status.Waiting, j.status.Refusal, err = "", err.Error(), nil
	case step.Waits(err):
		j.status.Waiting, err = err.Error(), nil
	default:
		j.status.Waiting = "the controller tries again after: " + err.Error()
	}
	return cmp.Or(err, lookup.Patch(ctx, c.Client, pod, func() { j.status.Write(pod) }))
}

func (j *job) run(ctx context.Context) (err error) {
	if j.request, err = browsing.ReadRequest(j.pod); err != nil {
		return step.Refuse(reasons.Source, "%v", err)
	}
	image, err := j.image(ctx)
	if err != nil {
		return err
	}
	get := j.restore
	if j.request.Borrows() {
		get = j.borrow
	} else if j.status.Node == "" {
		return j.planRestores(ctx)
	}
	place := browsing.Place{Pod: j.pod, Home: j.request.Home}
	var waiting error
	for i := range j.request.Volumes {
		switch pv, err := get(ctx, i); {
		case step.Waits(err):
			waiting = cmp.Or(waiting, err)
		case err != nil:
			return err
		default:
			place.Needs = append(place.Needs, placement.Reaches(pv))
			if pv.Spec.CSI != nil || volumes.Migrated(pv) != nil {
				place.Drivers = append(place.Drivers, volumes.HeldUnder(pv).Driver)
			}
		}
	}
	if waiting != nil {
		return waiting
	}
	nodes, err := j.bestNodes(ctx, place)
	if err != nil {
		return err
	}
	return j.open(ctx, image, nodes[:min(len(nodes), mostNodes)])
}

// image is the one that the pod is to run.
func (j *job) image(ctx context.Context) (string, error) {
	if image := j.pod.Spec.Containers[0].Image; image != browsing.UnknownImage {
		return image, nil
	}
	image, err := tools.Image(ctx, j.Client)
	if image == "" && err == nil {
		err = step.Refuse(reasons.NoTools, "%s", tools.NoImageToBrowse)
	}
	return image, err
}

// bestNodes returns at least one.
func (j *job) bestNodes(ctx context.Context, place browsing.Place) ([]*corev1.Node, error) {
	var nodes corev1.NodeList
	var registered storagev1.CSINodeList
	if err := cmp.Or(
		j.Cache.Trimmed.List(ctx, &nodes, client.UnsafeDisableDeepCopy), j.Cache.List(ctx, &registered, client.UnsafeDisableDeepCopy),
	); err != nil {
		return nil, err
	}
	best := place.Best(lookup.Pointers(nodes.Items), lookup.Pointers(registered.Items))
	if len(best) == 0 {
		return nil, step.Refuse(reasons.NoNode, "no Ready node reaches all of the data, runs its driver, "+
			"and has only taints that the member tolerates; add such a node")
	}
	return best, nil
}

// open lets the pod be scheduled. Kubernetes allows these changes to a pod only while it has a gate.
func (j *job) open(ctx context.Context, image string, nodes []*corev1.Node) error {
	pod, among := j.pod.DeepCopy(), &corev1.NodeSelector{}
	for _, node := range nodes {
		among.NodeSelectorTerms = append(among.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{
			{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Name}},
		}})
	}
	j.status.Waiting = ""
	err := lookup.Patch(ctx, j.Client, pod, func() {
		j.status.Write(pod)
		spec := &pod.Spec
		spec.Containers[0].Image = image
		spec.SchedulingGates = slices.DeleteFunc(spec.SchedulingGates, func(g corev1.PodSchedulingGate) bool { return g.Name == v1alpha1.BrowseGate })
		if spec.Affinity == nil { // one that a webhook has added cannot be replaced
			spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: among}}
		}
	})
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return step.Refuse(reasons.Mover, "the pod is not admitted with its image and its nodes: %v", err)
	}
	return err
}

// claim returns nil if it does not exist yet.
func (j *job) claim(ctx context.Context, named browsing.Claim) (*corev1.PersistentVolumeClaim, error) {
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, j.Client, j.pod.Namespace, named.Name())
	if claim != nil && (claim.DeletionTimestamp != nil || browseOf(claim).Name != j.pod.Name) {
		return nil, step.Refuse(reasons.Claim, "claim %s was deleted or replaced during the browse", claim.Name)
	}
	return claim, err
}

// claimMeta has no owner: the garbage collector would delete the claim past the gate, with an idle PV that it may have bound.
func (j *job) claimMeta(named browsing.Claim) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: j.pod.Namespace, Name: named.Name(), Labels: map[string]string{v1alpha1.BrowseLabel: j.pod.Name}}
}

// allVolumes returns PVs that must not be changed.
func (c Config) allVolumes(ctx context.Context, options ...client.ListOption) ([]*corev1.PersistentVolume, error) {
	var all corev1.PersistentVolumeList
	err := c.Cache.Trimmed.List(ctx, &all, append(options, client.UnsafeDisableDeepCopy)...)
	return lookup.Pointers(all.Items), err
}
