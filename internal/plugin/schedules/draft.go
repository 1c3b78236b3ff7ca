package schedules

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/hook"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/capture"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// A draft is a schedule whose options have been checked against the cluster, and completed from it.
type draft struct {
	Options
	target  string
	members []member.Member
	// oneMember is false if the target is a whole StatefulSet, which may grow.
	oneMember bool
	hooked    bool
	// inTree is true if a claim is snapshotted through a stand-in.
	inTree bool
	// readsPVs is true if a run must read PVs, since a claim need not show that its PV is in-tree.
	readsPVs bool
}

func (d *draft) set() member.Set { return d.members[0].Set }

func (d *draft) zone() string { return cmp.Or(d.Retain.Zone, time.UTC).String() }

// draft refuses a schedule whose every run would fail.
func (s Session) draft(ctx context.Context, typed string, o Options) (*draft, error) {
	c := &cluster.Cluster{Namespace: s.Namespace}
	c.Read(ctx, s.API, cluster.Sets, cluster.Claims, cluster.Deployments, cluster.Pods)
	if !c.Sees(cluster.Sets, cluster.Claims) {
		return nil, fmt.Errorf("list %s: %w", c.Unseen[0].Kind, c.Unseen[0].Err)
	}
	members, err := c.ResolveMembers(typed)
	if err != nil {
		return nil, err
	}
	if _, err := capture.List(ctx, s.API, s.Namespace); err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	target := cluster.ParseTarget(typed)
	d := &draft{Options: o, target: target.String(), members: members, oneMember: target.Kind != cluster.SetTarget}
	if err := s.checkHook(d, c.Workloads()); err != nil {
		return nil, err
	}
	if err := s.readDrivers(ctx, d, c.Claims); err != nil {
		return nil, err
	}
	return d, s.chooseImage(ctx, d)
}

func (s Session) checkHook(d *draft, workloads member.Workloads) error {
	h, err := hook.For(d.set(), workloads, d.Hook)
	if err != nil {
		return err
	}
	d.hooked = h.Command != ""
	// A sidecar that is injected is only in the pods.
	claims := sift.Map(member.SlotsOf(d.members), member.Slot.Claim)
	containers := containerNames(&d.set().PodTemplate.Spec)
	for _, pod := range workloads.PodsMounting(s.Namespace, claims...) {
		containers = append(containers, containerNames(&pod.Spec)...)
	}
	switch {
	case !d.hooked && !d.AllowSkew && len(d.set().ClaimTemplates) > 1:
		return fmt.Errorf("member %s has several claims, which are not captured at one instant while it runs; give it a hook "+
			"with the annotation %s, or if it can recover from that, add --allow-skew", d.members[0].Name(), v1alpha1.HookAnnotation)
	case h.Container != "" && len(containers) > 0 && !slices.Contains(containers, h.Container):
		return fmt.Errorf("%s has no container %q for the hook; %s", d.target, h.Container, text.Choices("containers", sift.Unique(containers)))
	case h.Timeout >= d.Timeout:
		return fmt.Errorf("--timeout must be longer than the hook's time, which is %s", text.Duration(h.Timeout))
	case d.Hook.Command != "":
		s.Warn("the text of --hook is stored in the CronJob, so it must hold no password")
	}
	return nil
}

func containerNames(pod *corev1.PodSpec) []string {
	return sift.Map(slices.Concat(pod.Containers, pod.InitContainers), func(c corev1.Container) string { return c.Name })
}

// chooseImage takes the pull secrets that a mover would get, unless the user has named some.
func (s Session) chooseImage(ctx context.Context, d *draft) (err error) {
	if d.Image == "" {
		if d.Image, err = tools.Image(ctx, s.API); err != nil {
			return fmt.Errorf("look up the tools image: %w; name an image that has kubectl-ordinal with --image", err)
		}
	}
	if d.Image == "" {
		return fmt.Errorf("no tools image is installed; name an image that has kubectl-ordinal with --image, or %s", tools.HowToAdd)
	}
	if len(d.PullSecrets) > 0 {
		return nil
	}
	pod := d.set().PodTemplate.Spec
	secrets := pod.ImagePullSecrets
	for _, name := range sift.Unique([]string{pod.ServiceAccountName, "default"}) {
		account, err := lookup.Find[corev1.ServiceAccount](ctx, s.API, s.Namespace, name)
		if err != nil && !apierrors.IsForbidden(err) {
			return fmt.Errorf("read ServiceAccount %q: %w", name, err)
		}
		if account != nil && len(secrets) == 0 {
			secrets = account.ImagePullSecrets
		}
	}
	d.PullSecrets = sift.Map(secrets, func(secret corev1.LocalObjectReference) string { return secret.Name })
	return nil
}
