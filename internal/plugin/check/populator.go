package check

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/optin"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// The kinds of admission policy, which are read by name.
const (
	mutatingPolicies   cluster.Kind = "mutatingadmissionpolicies"
	validatingPolicies cluster.Kind = "validatingadmissionpolicies"
)

// A claimTemplate is one of a StatefulSet's whose volumes a driver makes.
type claimTemplate struct {
	set  *appsv1.StatefulSet
	name string
	// covered is true if its new claims go to the populator.
	covered bool
}

func setObject(set *appsv1.StatefulSet) object { return object{"statefulset", set.Namespace, set.Name} }

// templates returns the driver's claim templates that the populator could serve.
func (d *driver) templates() (all []claimTemplate) {
	classes := sift.Map(d.Classes, func(class *storagev1.StorageClass) storagev1.StorageClass { return *class })
	namespaces := sift.ByName(d.Namespaces)
	for _, set := range d.Sets {
		for _, template := range lookup.Pointers(set.Spec.VolumeClaimTemplates) {
			class := volumes.ClassOf(template, classes)
			if optin.CheckEligible(template, class) == nil && volumes.ServingDriver(class.Provisioner) == d.name {
				all = append(all, claimTemplate{set, template.Name, optin.Covered(template, namespaces[set.Namespace], d.populatePolicy)})
			}
		}
	}
	return all
}

// populator counts the driver's sets that use the populator, and warns of those whose annotations do nothing without it.
func (d *driver) populator(s *section) {
	if !d.Sees(cluster.Pods, cluster.Sets, cluster.Classes, cluster.Namespaces, mutatingPolicies) {
		return
	}
	setsOf := func(templates []claimTemplate) []*appsv1.StatefulSet {
		return sift.Unique(sift.Map(templates, func(t claimTemplate) *appsv1.StatefulSet { return t.set }))
	}
	templates := d.templates()
	all, uncovered := setsOf(templates), setsOf(sift.Only(templates, func(t claimTemplate) bool { return !t.covered }))
	if len(all) > 0 {
		s.fact("Populator", fmt.Sprintf("used by %d of %s", len(all)-len(uncovered), count(len(all), "StatefulSet")))
	}
	if len(d.wrappedControllers) > 0 {
		return
	}
	for _, set := range sift.Only(uncovered, asksForNewVolumes) {
		leadIn, args := optin.Step(set, d.populatePolicy)
		s.add(warning, "The annotations of "+setObject(set).String()+" are not followed: its new volumes start EMPTY, in any zone. "+leadIn,
			commandIfAny(args)...)
	}
	for _, t := range sift.Only(templates, func(t claimTemplate) bool { return t.covered && asksForNewVolumes(t.set) }) {
		for _, missed := range optin.Missed(t.set, t.name, d.Claims) {
			s.add(warning, "A volume of "+setObject(t.set).String()+" would start EMPTY: "+missed+".")
		}
	}
}

func commandIfAny(args []string) []command {
	if args == nil {
		return nil
	}
	return []command{kubectl(args...)}
}

func asksForNewVolumes(set *appsv1.StatefulSet) bool {
	asked, _ := policy.ParseSet(set.Annotations) // the controller reports a bad annotation
	return asked.NeedsProxy()
}

func (c *Cluster) labelledNamespaces() []string {
	return sift.Map(sift.Only(c.Namespaces, optin.Labelled), (*corev1.Namespace).GetName)
}

// describePolicy says where the optional admission policy acts.
func (c *Cluster) describePolicy(s *section) {
	if !c.Sees(cluster.Namespaces, mutatingPolicies) {
		return
	}
	const name = "the populate policy "
	labelled := c.labelledNamespaces()
	switch {
	case c.populatePolicy.InForce() && len(labelled) > 0:
		s.fact("Policy", name+"acts in "+plural(len(labelled), "namespace")+" "+some(labelled))
		return
	case c.populatePolicy.InForce():
		s.fact("Policy", name+"is installed, and no namespace has the label "+v1alpha1.PopulateLabel+"=true")
	case c.populatePolicy.Served:
		s.fact("Policy", name+"is not installed")
	default:
		s.fact("Policy", name+"cannot be installed, since this cluster has no MutatingAdmissionPolicy kind")
	}
	if len(labelled) > 0 {
		s.add(warning, "The label "+v1alpha1.PopulateLabel+" does nothing on "+plural(len(labelled), "namespace")+" "+some(labelled)+
			", since the policy "+v1alpha1.PopulatePolicyName+" or its binding is missing.")
	}
}

// populatorLeft names all that would leave a claim waiting for a controller that has gone.
func (c *Cluster) populatorLeft(s *section) {
	c.policyLeft(s)
	usesPopulator := func(claim corev1.PersistentVolumeClaim) bool { return v1alpha1.UsesPopulator(&claim.Spec) }
	for _, set := range c.Sets {
		if !slices.ContainsFunc(set.Spec.VolumeClaimTemplates, usesPopulator) {
			continue
		}
		cause := "A claim template of " + setObject(set).String() + " uses the populator, so its new PVCs would wait for ever. "
		leadIn, args := optin.RemovalStep(set)
		s.add(todo, cause+"Change it in Git or Helm too. "+leadIn, commandIfAny(args)...)
	}
	var waiting, scratch, standalone []object
	for _, claim := range c.Claims {
		switch {
		case claim.Labels[v1alpha1.PopulatesLabel] != "":
			scratch = append(scratch, claimObject(claim))
		case !usesPopulator(*claim) || claim.DeletionTimestamp != nil:
		case claim.Spec.VolumeName == "":
			waiting = append(waiting, claimObject(claim))
		case member.Owner(claim, c.Sets) == nil:
			standalone = append(standalone, claimObject(claim))
		}
	}
	if len(waiting) > 0 {
		s.add(todo, "The populator has not yet given a volume to "+some(waiting)+". Wait for that; the verb explain says what is in the way. "+
			"If you delete such a PVC instead, the next one of its name starts EMPTY.")
	}
	if len(scratch) > 0 {
		s.add(todo, "The populator is still at work on its scratch "+some(scratch)+". Wait until the controller has tidied up.")
	}
	if len(standalone) > 0 {
		s.add(note, "The populator is also named by "+some(standalone)+". A bound PVC goes on working, "+
			"but one that is created again from the same manifest would wait for ever.")
	}
	if s.problems() > 0 {
		s.add(warning, "Without the populator, initial-snapshot, zones and reuse stop working: new volumes start EMPTY, in any zone.")
	}
}

func (c *Cluster) policyLeft(s *section) {
	if c.populatePolicy.Exists || c.populatePolicy.Bound {
		s.add(todo, "The policy "+v1alpha1.PopulatePolicyName+" sends new PVCs to the populator. Turn it off in Git or Helm too.",
			kubectl("delete", "--ignore-not-found", "mutatingadmissionpolicybindings,mutatingadmissionpolicies", v1alpha1.PopulatePolicyName))
	}
	if labelled := c.labelledNamespaces(); len(labelled) > 0 {
		s.add(todo, "The label for that policy is on "+plural(len(labelled), "namespace")+" "+some(labelled)+".",
			kubectl("label", "namespaces", "-l", v1alpha1.PopulateLabel, v1alpha1.PopulateLabel+"-"))
	}
}
