package wiring

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// SecurityContext returns the least that lets a proxy dial the driver and listen in its place.
// A socket is open only to its owner and root, so the proxy runs as the driver's user; fallback is
// for a driver that leaves its user to its image.
func (w *Wiring) SecurityContext(fallback *int64) (*corev1.SecurityContext, error) {
	driver, pod := w.Driver.SecurityContext, w.pod.SecurityContext
	user := cmp.Or(driver.RunAsUser, pod.RunAsUser, fallback)
	if user == nil && isTrue(cmp.Or(driver.RunAsNonRoot, pod.RunAsNonRoot)) {
		return nil, errors.New("the driver must not run as root, and only its image knows its user; give that user's number with --run-as-user")
	}
	user = cmp.Or(user, new(int64(0)))
	context := &corev1.SecurityContext{
		RunAsUser:              user,
		RunAsGroup:             driver.RunAsGroup,
		RunAsNonRoot:           new(*user != 0),
		ReadOnlyRootFilesystem: new(true),
		SELinuxOptions:         driver.SELinuxOptions,
	}
	// Under SELinux only a privileged peer can dial a privileged driver. A manifest that is meant for
	// such nodes shows it by making its sidecars privileged.
	privileged := func(c client) bool { return isTrue(c.SecurityContext.Privileged) }
	if isTrue(driver.Privileged) && (len(w.clients) == 0 || slices.ContainsFunc(w.clients, privileged)) {
		context.Privileged = new(true)
		return context, nil
	}
	context.AllowPrivilegeEscalation = new(false)
	context.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	context.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}
	if *user == 0 {
		// The driver's image may have a user of its own, who then owns the socket.
		context.Capabilities.Add = []corev1.Capability{"DAC_OVERRIDE"}
	}
	return context, nil
}

// DeclaredName returns the name that the driver is told to have, or "".
func (w *Wiring) DeclaredName() string {
	for _, c := range w.chain() {
		for _, flag := range []string{"drivername", "driver-name", "csi-driver-name"} {
			if name, ok := c.commandLine().flag(flag); ok {
				return name
			}
		}
	}
	return ""
}

// Mentions returns those of names that are in the driver's command line or its socket's path.
func (w *Wiring) Mentions(names []string) []string {
	words := map[string]bool{}
	values := []string{w.Socket.Host}
	for _, c := range w.chain() {
		values = append(values, c.commandLine().values()...)
	}
	for _, value := range values {
		for word := range strings.SplitSeq(value, "/") {
			words[word] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !words[name] })
}
