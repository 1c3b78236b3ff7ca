package cluster

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// Workloads are the sets, Deployments and pods that were read.
func (c *Cluster) Workloads() member.Workloads {
	return member.Workloads{Sets: c.Sets, Deployments: c.Deployments, Pods: c.Pods}
}

// WorkloadTargets spells the Deployments that have claims, and the claims that come from no set's template.
func (c *Cluster) WorkloadTargets() []string {
	return append(c.deploymentTargets(), c.claimTargets()...)
}

func (c *Cluster) deploymentTargets() []string {
	mounting := sift.Only(sift.Map(c.Deployments, member.OfDeployment), func(m member.Member) bool { return len(m.Slots()) > 0 })
	return member.Names(mounting)
}

func (c *Cluster) claimTargets() []string {
	byName := sift.Only(c.Claims, func(claim *corev1.PersistentVolumeClaim) bool {
		scratch := claim.Labels[v1alpha1.SwapLabel] != "" || claim.Labels[v1alpha1.PopulatesLabel] != ""
		return !scratch && len(member.Match(claim, c.Sets)) == 0
	})
	return sift.Map(byName, func(claim *corev1.PersistentVolumeClaim) string { return claimTarget(claim.Name) })
}

func claimTarget(name string) string { return Target{Kind: ClaimTarget, Name: name}.String() }

func (c *Cluster) deploymentMember(name string) (member.Member, error) {
	if err := c.Err(Deployments); err != nil {
		return member.Member{}, fmt.Errorf("list %s: %w", Deployments, err)
	}
	deployment := sift.Named(c.Deployments, name)
	if deployment == nil {
		return member.Member{}, fmt.Errorf("there is no Deployment %q in %s; %s", name, c.Scope(),
			text.Choices("Deployments", c.deploymentTargets()))
	}
	m := member.OfDeployment(deployment)
	if len(m.Slots()) == 0 {
		return m, fmt.Errorf("%s mounts no PVC, so it has no volume", m.Name())
	}
	return m, nil
}

// claimMember leaves it to a swap's checks to refuse the claim's pods. A snapshot needs none of them stopped.
func (c *Cluster) claimMember(name string) (member.Member, error) {
	claim := sift.Named(c.Claims, name)
	if claim == nil {
		return member.Member{}, fmt.Errorf("there is no PVC %q in %s; %s", name, c.Scope(), text.Choices("PVCs", c.claimTargets()))
	}
	m, err := c.Workloads().OfClaimAlone(claim)
	if err != nil && len(member.Match(claim, c.Sets)) == 0 {
		return c.Workloads().Claim(claim.Namespace, name), nil
	}
	return m, err
}

// podMember is for a pod that has no claim from a set's template. Unless its owner reuses its name, the error says what to name instead.
func (c *Cluster) podMember(pod *corev1.Pod) (member.Member, error) {
	claims := member.ClaimsNamedIn(&pod.Spec)
	switch deployment := member.DeploymentOf(pod); {
	case len(claims) == 0:
		return member.Member{}, fmt.Errorf("pod %s mounts no PVC that outlives it", pod.Name)
	case member.NameIsReused(pod):
		return member.OfPod(pod), nil
	case deployment != "":
		return member.Member{}, fmt.Errorf("pod %s shares its volumes with the other pods of its Deployment; name deploy/%s",
			pod.Name, deployment)
	}
	if err := member.CheckReplaced(pod, claims[0]); err != nil {
		return member.Member{}, err
	}
	return member.Member{}, fmt.Errorf("pod %s mounts its claims by name, so name a claim: %s",
		pod.Name, text.List(sift.Map(claims, claimTarget)))
}

// mountedBy is for a set that has no claim template. It stands for the one claim that it mounts by name.
func (c *Cluster) mountedBy(set *appsv1.StatefulSet) (member.Member, error) {
	claims := member.SetOf(set).MountedByName()
	if len(claims) > 1 {
		return member.Member{}, fmt.Errorf("sts/%s mounts several claims by name, so name one: %s",
			set.Name, text.List(sift.Map(claims, claimTarget)))
	}
	return c.claimMember(claims[0])
}
